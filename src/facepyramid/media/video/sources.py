"""Whatever gives frames: a video file, a folder of pictures, a camera or a stream."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Protocol, TypeAlias

import cv2
import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.images.pictures import is_picture_name, read_pixels
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.live import newest
from facepyramid.media.video.reading import STREAM_ADDRESS, expected_frames, frames_of, open_video

VideoSource: TypeAlias = str | PathLike[str] | int

DEFAULT_RATE = 30.0


class SourceFrame(Protocol):
    @property
    def index(self) -> int: ...

    @property
    def time(self) -> float:
        """Seconds since the first frame."""

    def grey(self) -> Pixels:
        """Grey where that is the faster to give, else RGB."""

    def rgb(self) -> Pixels: ...


@dataclass(frozen=True, slots=True)
class StillFrame:
    index: int
    time: float
    picture: Path | np.ndarray

    def grey(self) -> Pixels:
        return read_pixels(self.picture, colour=False)

    def rgb(self) -> Pixels:
        return read_pixels(self.picture)


@dataclass(frozen=True)
class Source:
    frames: Iterator[SourceFrame]
    count: int | None = None  # of the frames, roughly
    is_live: bool = False  # Frames that are not taken in time are then dropped.


def open_source(source: VideoSource, fps: float = DEFAULT_RATE) -> Source:
    """`fps` is for a folder. A source that cannot be opened is refused at once; one that breaks,
    after its good frames."""
    if isinstance(source, int):
        return Source(newest(_camera_frames(_open_camera(source), source)), is_live=True)
    if not is_address(source) and Path(source).is_dir():
        stills = folder_frames(Path(source), fps)
        return Source(iter(stills), len(stills))
    container = open_video(source)
    if is_address(source) and not container.duration and (container.size or 0) <= 0:
        return Source(newest(frames_of(container, source)), is_live=True)
    container.streams.video[0].cctx.thread_type = "AUTO"
    return Source(frames_of(container, source), expected_frames(container))


def is_address(source: VideoSource) -> bool:
    """A `Path` never is one."""
    return isinstance(source, str) and bool(STREAM_ADDRESS.match(source))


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
