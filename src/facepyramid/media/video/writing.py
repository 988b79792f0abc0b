"""Writing video that keeps its source's timing, colour and sound, and none of its other tags."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.files import Writing, written_whole
from facepyramid.media.images.canvas import Canvas, VideoColour
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.frames import plane_array
from facepyramid.media.video.opening import VIDEO_SUFFIXES, main_stream, open_video
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.sound import SoundTrack

_TIME_BASE = Fraction(1, 90_000)
# x264's settings: for a video to keep, and for one that only shows results. The next slower
# preset would give the same PSNR in a sixth less room, and take most of `blur`'s time.
FINE = {"crf": "20", "preset": "superfast"}
QUICK = {"crf": "23", "preset": "ultrafast"}


@contextmanager
def write_video(
    path: Path,
    source: Path | None = None,
    rate: float = 30,
    settings: dict[str, str] = FINE,
    writing: Writing = written_whole,
) -> Iterator["VideoWriter"]:
    """H.264 at `path`, with the frame rate and sound of any `source`. It appears when whole."""
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"{path}: video is written as {', '.join(VIDEO_SUFFIXES)}")
    with writing(path) as partial, av.open(str(partial.absolute()), "w") as output:
        writer = VideoWriter(output, source, Fraction(rate).limit_denominator(1001), settings)
        yield writer
        writer.finish()


class VideoWriter:
    def __init__(
        self,
        output: av.container.OutputContainer,
        source: Path | None,
        rate: Fraction,
        settings: dict[str, str],
    ) -> None:
        self._output, self._last_pts = output, -1
        self._colour = VideoColour()
        tracks = []
        if source:
            with open_video(source) as original:
                if own := main_stream(original).guessed_rate:
                    rate = Fraction(own.numerator, own.denominator)
                audio = enumerate(original.streams.audio)
                tracks = [n for n, track in audio if track.cctx and track.cctx.sample_rate]
        self._video = output.add_stream("libx264", rate, settings)
        self._video.cctx.time_base = self._video.time_base = _TIME_BASE
        self._video.cctx.thread_type = "FRAME"  # It then encodes while the next frame is made.
        origin = _origin(source) if source and tracks else 0
        self._sound = [SoundTrack(output, source, n, origin) for n in tracks if source]

    def write(self, picture: Pixels | Canvas, time: float) -> None:
        """`time` is in seconds. Frames of another size than the first are fitted into it."""
        canvas = picture if isinstance(picture, Canvas) else Canvas([picture])
        frame, encoder = _frame(canvas), self._video.cctx
        if self._last_pts < 0:
            self._begin(frame, canvas)
        elif (frame.width, frame.height) != (encoder.width, encoder.height):
            frame = _frame(_fitted(canvas, encoder.width, encoder.height))
        frame = frame.reformat(
            format=encoder.pix_fmt,
            dst_colorspace=None if canvas.colour else "itu601",
            dst_color_range=self._colour.color_range,
        )
        frame.time_base = _TIME_BASE
        frame.pts = self._last_pts = max(round(time / _TIME_BASE), self._last_pts + 1)
        self._output.mux(self._video.encode(frame))
        for track in self._sound:
            track.copy_until(time)

    def finish(self) -> None:
        self._output.mux(self._video.encode())
        for track in self._sound:
            track.copy_until(float("inf"))

    def _begin(self, frame: av.VideoFrame, canvas: Canvas) -> None:
        encoder, self._colour = self._video.cctx, canvas.colour or self._colour
        encoder.width, encoder.height = frame.width, frame.height
        encoder.pix_fmt = frame.format.name if canvas.colour else "yuv420p"
        _tag(encoder, self._colour)
        if canvas.light:
            encoder.options["x264-params"] = canvas.light


def _origin(source: Path) -> float:
    """The source's timestamp at our time 0."""
    first = next(read_video(source))
    return (first.decoded.time or 0) - first.time


def _frame(canvas: Canvas) -> av.VideoFrame:
    height, width = canvas.planes[0].shape[:2]
    if not canvas.colour:  # 4:2:0, which every player reads, needs even sides.
        even = cv2.copyMakeBorder(
            canvas.planes[0], 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE
        )
        return av.VideoFrame.from_numpy_buffer(np.asarray(even, np.uint8), "rgb24")
    format = "yuv420p" if canvas.planes[0].itemsize == 1 else "yuv420p10le"
    frame = av.VideoFrame(width, height, format)
    for plane, values in zip(frame.planes, canvas.planes, strict=True):
        plane_array(plane, values.dtype.type)[:] = values
    _tag(frame, canvas.colour)
    return frame


def _tag(target: object, colour: VideoColour) -> None:
    for name, value in colour._asdict().items():
        setattr(target, name, value)


def _fitted(canvas: Canvas, width: int, height: int) -> Canvas:
    """Scaled to fit, between black bars."""
    own_height, own_width = canvas.planes[0].shape[:2]
    zoom = min(width / own_width, height / own_height)
    bar_x, bar_y = (width - own_width * zoom) // 4 * 2, (height - own_height * zoom) // 4 * 2
    planes = []
    for (plane, scale), black in zip(canvas.layers(), canvas.levels((0, 0, 0)), strict=True):
        x, y = max(int(bar_x * scale), 0), max(int(bar_y * scale), 0)
        size = int(width * scale) - 2 * x, int(height * scale) - 2 * y
        scaled = cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        planes.append(cv2.copyMakeBorder(scaled, y, y, x, x, cv2.BORDER_CONSTANT, value=black))
    return Canvas(planes, canvas.colour)
