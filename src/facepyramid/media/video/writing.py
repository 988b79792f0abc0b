"""Writing video that keeps its source's timing and sound."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageOps

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.reading import open_video

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")
_TIME_BASE = Fraction(1, 90_000)
_SAMPLE_RATE = 48_000
_BT601 = 6


@contextmanager
def write_video(
    path: Path, source: Path | None = None, rate: float = 30
) -> Iterator["VideoWriter"]:
    """H.264 at `path`, with the frame rate and sound of any `source`. It appears when whole."""
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{path}: video is written as {', '.join(VIDEO_SUFFIXES)}")
    with ExitStack() as stack:
        original = stack.enter_context(open_video(source)) if source else None
        partial = stack.enter_context(written_whole(path))
        output = stack.enter_context(av.open(str(partial.absolute()), "w"))
        writer = VideoWriter(output, original, Fraction(rate).limit_denominator(1001))
        yield writer
        writer.finish()


class VideoWriter:
    def __init__(
        self,
        output: av.container.OutputContainer,
        source: av.container.InputContainer | None,
        rate: Fraction,
    ) -> None:
        self._output, self._last_pts = output, -1
        self._shape = (0, 0)
        if source and (own := source.streams.video[0].guessed_rate):
            rate = Fraction(own.numerator, own.denominator)
        self._video = output.add_stream("libx264", rate, {"crf": "20", "preset": "veryfast"})
        self._video.cctx.pix_fmt = "yuv420p"
        self._video.cctx.colorspace = _BT601  # Untagged, large frames would count as BT.709.
        self._video.cctx.time_base = self._video.time_base = _TIME_BASE
        self._sound = _Sound(output, source) if source and source.streams.audio else None

    def write(self, rgb: Pixels, time: float) -> None:
        """`time` is in seconds. Frames of another size than the first are fitted into it."""
        if self._last_pts >= 0 and rgb.shape[:2] != self._shape:
            rgb = np.asarray(ImageOps.pad(Image.fromarray(rgb), self._shape[::-1]))
        height, width = self._shape = rgb.shape[:2]
        # 4:2:0, which every player reads, needs even sides.
        even = cv2.copyMakeBorder(rgb, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if self._last_pts < 0:
            self._video.cctx.height, self._video.cctx.width = even.shape[:2]
        frame = av.VideoFrame.from_ndarray(np.asarray(even, np.uint8), "rgb24")
        frame.time_base = _TIME_BASE
        frame.pts = self._last_pts = max(round(time / _TIME_BASE), self._last_pts + 1)
        self._output.mux(self._video.encode(frame))
        if self._sound:
            self._sound.copy_until(time)

    def finish(self) -> None:
        self._output.mux(self._video.encode())
        if self._sound:
            self._sound.finish()


class _Sound:
    """The source's first sound track, as AAC: the one codec that all the containers take."""

    def __init__(
        self, output: av.container.OutputContainer, source: av.container.InputContainer
    ) -> None:
        video, audio = source.streams.video[0], source.streams.audio[0]
        self._origin = float((video.start_time or 0) * (video.time_base or 0))
        self._output, self._frames = output, source.decode(audio)
        self._stream = output.add_stream("aac", _SAMPLE_RATE, layout="stereo")
        self._resampler = av.AudioResampler("fltp", "stereo", _SAMPLE_RATE)
        self._position: int | None = None  # in samples

    def copy_until(self, time: float) -> None:
        try:
            while self._position is None or self._position < time * _SAMPLE_RATE:
                frame = next(self._frames)
                if self._position is None:
                    start = 0 if frame.time is None else frame.time - self._origin
                    self._position = round(start * _SAMPLE_RATE)
                for piece in self._resampler.resample(frame):
                    piece.pts, piece.time_base = self._position, Fraction(1, _SAMPLE_RATE)
                    self._position += piece.samples
                    if piece.pts >= 0:
                        self._output.mux(self._stream.encode(piece))
        except (StopIteration, av.InvalidDataError):  # The sound ends, or breaks off.
            self._frames = iter(())

    def finish(self) -> None:
        self.copy_until(float("inf"))
        self._output.mux(self._stream.encode())
