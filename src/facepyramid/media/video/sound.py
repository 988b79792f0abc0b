"""A source's sound, carried into a new file and kept in step with its pictures."""

import io
import logging
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from facepyramid.media.video.opening import open_video
from facepyramid.media.video.reading import packets_of

_log = logging.getLogger(__name__)

_SAMPLE_RATE = 48_000
_SLACK = 0.04  # seconds by which timestamps may stray before they mean a gap
_RESTART = 0.5  # seconds that they run backwards where two recordings were joined
_LONGEST_SILENCE = 3600  # seconds; a longer gap is a broken timestamp


class SoundTrack:
    """Copied as it is, if it is whole and uniform and `output` takes its codec. Otherwise it
    becomes stereo AAC, with silence for what is missing. The source's time `origin` becomes 0."""

    def __init__(
        self, output: av.container.OutputContainer, source: Path, number: int, origin: float
    ) -> None:
        self._output, self._origin = output, origin
        self._source = source
        self._time = -float("inf")
        container = open_video(source)
        track = container.streams.audio[number]
        if _takes(output.format.name, track) and _is_plain(source, number):
            self._stream = output.add_stream_from_template(track)
            self._packets = self._copied(container, track)
        else:
            self._stream = output.add_stream("aac", _SAMPLE_RATE, layout="stereo")
            self._packets = self._encoded(container, track)
        self._stream.metadata.clear()
        if track.language:
            self._stream.metadata["language"] = track.language

    def copy_until(self, time: float) -> None:
        while self._time < time and (packet := next(self._packets, None)) is not None:
            self._time = float((packet.pts or 0) * packet.time_base)
            self._output.mux(packet)

    def _copied(
        self, container: av.container.InputContainer, track: av.AudioStream
    ) -> Iterator["av.Packet[Any]"]:
        shift = round(self._origin / float(track.time_base))
        for packet in packets_of(container, track):
            if packet and packet.pts is not None:
                packet.pts = packet.dts = packet.pts - shift
                if packet.pts * packet.time_base > -_SLACK:  # Earlier sound would delay the video.
                    packet.stream = self._stream
                    yield packet

    def _encoded(
        self, container: av.container.InputContainer, track: av.AudioStream
    ) -> Iterator["av.Packet[Any]"]:
        position = 0
        for samples in self._continuous(container, track):
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.time_base = _SAMPLE_RATE, Fraction(1, _SAMPLE_RATE)
            frame.pts, position = position, position + frame.samples
            yield from self._stream.encode(frame)
        yield from self._stream.encode()

    def _continuous(
        self, container: av.container.InputContainer, track: av.AudioStream
    ) -> Iterator[np.ndarray]:
        """(2, N) samples, from time 0 on."""
        position, origin, form, last = 0, self._origin, None, -float("inf")
        bad_packets = 0
        for frame in _frames(container, track):
            if frame is None:
                bad_packets += 1
                continue
            if form != (form := _form(frame)):
                resampler = av.AudioResampler("fltp", "stereo", _SAMPLE_RATE)
            gap = 0
            if frame.time is not None:
                if not -_RESTART < frame.time - last < _LONGEST_SILENCE and position:
                    origin = frame.time - position / _SAMPLE_RATE
                gap, last = round((frame.time - origin) * _SAMPLE_RATE) - position, frame.time
                gap = gap if abs(gap) > _SLACK / 2 * _SAMPLE_RATE else 0
            for start in range(0, gap, _SAMPLE_RATE):
                yield np.zeros((2, min(gap - start, _SAMPLE_RATE)), np.float32)
            position += max(gap, 0)
            frame.pts = None
            for piece in resampler.resample(frame):
                if (samples := piece.to_ndarray()[:, max(-gap, 0) :]).size:
                    position += samples.shape[1]
                    yield samples
        if bad_packets:
            _log.warning("%s: silence stands for %d bad sound packets", self._source, bad_packets)


def _takes(format: str, track: av.AudioStream) -> bool:
    """By trying, because a muxer's list of codecs includes some that it then refuses."""
    try:
        with av.open(io.BytesIO(), "w", format) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except (ValueError, av.FFmpegError):
        return False
    return True


def _is_plain(source: Path, number: int) -> bool:
    """Whether the track decodes, in one layout and with no gap."""
    with open_video(source) as container:
        form, last, end = None, -float("inf"), None
        for frame in _frames(container, container.streams.audio[number]):
            if frame is None or frame.time is None or form not in (None, form := _form(frame)):
                return False
            if frame.time <= last or (end is not None and abs(frame.time - end) > _SLACK):
                return False
            last, end = frame.time, frame.time + frame.samples / frame.sample_rate
    return end is not None


def _frames(
    container: av.container.InputContainer, track: av.AudioStream
) -> Iterator[av.AudioFrame | None]:
    """None stands for a bad packet."""
    try:
        for packet in packets_of(container, track):
            try:
                yield from track.decode(packet) if packet else [None]
            except av.FFmpegError:
                yield None
    except av.FFmpegError:  # The file breaks off, which reading its pictures reports.
        yield None


def _form(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
