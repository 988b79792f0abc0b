"""Decoding a video to its end. What cannot be decoded is skipped, and named afterwards."""

import errno
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from os import PathLike
from typing import TYPE_CHECKING, Any

from facepyramid.errors import InputError, shown
from facepyramid.media.video.damage import Damage
from facepyramid.media.video.frames import VideoFrame, turn_of
from facepyramid.media.video.opening import main_stream, open_video
from facepyramid.media.video.timeline import Timeline

if TYPE_CHECKING:
    import av

    from facepyramid.media.video.live import JitterBuffer

# None stands for a packet that could not be read.
Packets = Generator["av.Packet[Any] | None", None, None]

_MOST_FAILURES = 100  # in a row


def read_video(path: str | PathLike[str]) -> Iterator[VideoFrame]:
    """A file that cannot be opened is refused at once; a damaged one, after its good frames."""
    return frames_of(open_video(path), Damage(shown(path)))


def expected_frames(container: "av.container.InputContainer") -> int | None:
    stream = main_stream(container)
    estimate = round((container.duration or 0) / 1e6 * float(stream.average_rate or 0))
    return stream.frames or estimate or None


def packets_of(container: "av.container.InputContainer", *streams: Any) -> Packets:
    """Those of `streams`, or all."""
    import av

    failures = 0
    while True:
        try:
            for packet in container.demux(*streams):
                if packet.size:  # An empty one would tell the decoder that the stream has ended.
                    failures = 0
                    yield packet
            return
        except av.InvalidDataError:
            if (failures := failures + 1) > _MOST_FAILURES:
                raise
            yield None
        except OSError as error:
            # This is how FFmpeg reports the orderly end of an HTTP stream of unstated length.
            if error.errno != errno.EIO or (container.size or 0) > 0:
                raise
            return


def frames_of(
    container: "av.container.InputContainer",
    damage: Damage,
    buffer: "JitterBuffer | None" = None,
    by_arrival: bool = False,
) -> Iterator[VideoFrame]:
    """Closes the container. A `buffer` reads ahead in it, and decides which frames to drop.
    `by_arrival` times the frames by the clock, for a stream that has no timestamps."""
    import av

    packets = buffer.packets() if buffer else packets_of(container)
    with closing(buffer or container), closing(packets):
        stream = main_stream(container)
        aspect, timeline = (
            float(stream.sample_aspect_ratio or 1),
            Timeline(container, stream, damage),
        )
        turn, start, ending = None, 0.0, ""
        try:
            for decoded in _decoded(stream, packets, timeline):
                if place := timeline.place(decoded):
                    turn, now = turn or turn_of(decoded), time.monotonic()
                    start = start or now
                    seconds = now - start if by_arrival else place[1]
                    if not (buffer and buffer.is_late):
                        yield VideoFrame(place[0], seconds, decoded, aspect, turn)
        except av.FFmpegError as error:
            ending = "unreadable" if isinstance(error, av.InvalidDataError) else "cut short"
        timeline.finish(ending)
    if not turn:
        raise InputError(f"{damage.source}: no frame can be decoded")
    if harm := damage.error():
        raise harm


def _decoded(
    stream: "av.VideoStream", packets: Packets, timeline: Timeline
) -> Iterator["av.VideoFrame"]:
    import av

    def decode(packet: "av.Packet[Any] | None") -> list["av.VideoFrame"]:
        try:
            return stream.decode(packet)
        except av.FFmpegError:  # Each decoder has its own errors for a bad packet.
            timeline.refuse()
            return []

    try:
        for packet in packets:
            if packet is None:
                timeline.refuse()
                continue
            timeline.note(packet)
            if packet.stream is stream:
                yield from decode(packet)
    except av.FFmpegError:
        yield from decode(None)
        raise
    yield from decode(None)
