"""Whatever gives frames: a video file, a folder of pictures, a camera or a stream."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Protocol, TypeAlias, cast

import cv2
import numpy as np

from facepyramid.errors import InputError, shown
from facepyramid.media.images.canvas import Canvas
from facepyramid.media.images.pictures import is_picture_name, read_pixels
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.damage import Damage
from facepyramid.media.video.live import JitterBuffer, newest
from facepyramid.media.video.opening import is_address, main_stream, open_video
from facepyramid.media.video.reading import expected_frames, frames_of

VideoSource: TypeAlias = str | PathLike[str] | int

DEFAULT_RATE = 30.0

_CARRIERS_OF_FILES = ("http", "tcp")
_UNTIMED_FORMATS = ("mpjpeg", "mjpeg", "jpeg_pipe")


class SourceFrame(Protocol):
    @property
    def index(self) -> int: ...

    @property
    def time(self) -> float:
        """Seconds since the first frame."""

    def rgb(self) -> Pixels: ...

    def canvas(self) -> Canvas:
        """A copy to draw on and write."""


@dataclass(frozen=True, slots=True)
class StillFrame:
    index: int
    time: float
    picture: Path | np.ndarray
    path: Path | None = None  # of a `picture` that has been read

    def rgb(self) -> Pixels:
        return read_pixels(self.picture)

    def canvas(self) -> Canvas:
        return Canvas.of(self.rgb())


@dataclass(frozen=True)
class Source:
    frames: Iterator[SourceFrame]
    damage: Damage  # so far
    count: int | None = None  # of the frames, roughly
    is_live: bool = False  # Frames that are not taken in time are then dropped.


def open_source(source: VideoSource, fps: float = DEFAULT_RATE) -> Source:
    """`fps` is for a folder. A source that cannot be opened is refused at once; a damaged one,
    after its good frames."""
    damage = Damage(shown(source))
    if isinstance(source, int):
        return Source(newest(_camera_frames(_open_camera(source), source)), damage, is_live=True)
    if not is_address(source) and Path(source).is_dir():
        stills = folder_frames(Path(source), fps)
        return Source(_readable(stills, damage), damage, len(stills))
    container = open_video(source)
    stream, format = main_stream(container), container.format.name
    if format == "hls":  # The other sizes are then not fetched.
        for other in container.streams:
            other.discard = other.discard if other is stream else type(other.discard).all
    is_sized = format != "hls" and (container.size or 0) > 0
    if not is_address(source) or container.duration or is_sized:
        stream.cctx.thread_type = "AUTO"
        return Source(frames_of(container, damage), damage, expected_frames(container))
    is_untimed = format in _UNTIMED_FORMATS
    if is_untimed or not str(source).lower().startswith(_CARRIERS_OF_FILES):
        frames = newest(frames_of(container, damage, by_arrival=is_untimed))
    else:
        frames = frames_of(container, damage, JitterBuffer(container))
    return Source(frames, damage, is_live=True)


def folder_frames(folder: Path, fps: float) -> list[StillFrame]:
    """In the order of their names' numbers, so that 9.png comes before 10.png."""
    if not 0 < fps < float("inf"):
        raise InputError(f"fps must be a number above 0, not {fps}")

    def order(path: Path) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if n % 2 else part for n, part in enumerate(parts)], path.name

    if not (paths := sorted(filter(is_picture_name, folder.iterdir()), key=order)):
        raise InputError(f"{folder}: the folder holds no pictures")
    return [StillFrame(index, index / fps, path) for index, path in enumerate(paths)]


def _readable(stills: list[StillFrame], damage: Damage) -> Iterator[StillFrame]:
    for still in stills:
        try:
            yield replace(still, picture=still.rgb(), path=cast(Path, still.picture))
        except InputError as error:
            damage.add(still.time, lost=1)
            damage.ending = damage.ending or str(error)
    if harm := damage.error():
        raise harm


def _open_camera(number: int) -> cv2.VideoCapture:
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    camera = cv2.VideoCapture(number)
    cv2.utils.logging.setLogLevel(level)
    if not camera.isOpened():
        raise InputError(f"camera {number}: there is none, or this program may not use it")
    return camera


def _camera_frames(camera: cv2.VideoCapture, number: int) -> Iterator[StillFrame]:
    index, start = 0, 0.0
    try:
        while (read := camera.read())[0]:
            now = time.monotonic()
            start = start or now
            yield StillFrame(index, now - start, cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB))
            index += 1
    finally:
        camera.release()
    raise InputError(f"camera {number}: stopped after {index} frames")
