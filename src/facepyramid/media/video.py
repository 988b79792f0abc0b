"""Video frames, the way a player shows them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.grey import Pixels

if TYPE_CHECKING:
    import av

# Formats whose first plane is 8-bit luma, which can be tracked with no conversion at all.
_LUMA_FIRST = {"gray", "nv12", "nv21"} | {
    f"yuv{kind}{layout}p" for kind in ("", "j") for layout in (420, 422, 444)
}
_FALLBACK_RATE = 25


@dataclass(frozen=True, slots=True)
class VideoFrame:
    index: int
    time: float  # seconds since the first frame
    decoded: "av.VideoFrame"
    pixel_aspect: Fraction

    def grey(self) -> Pixels:
        frame = self.decoded
        if frame.format.name not in _LUMA_FIRST or self.pixel_aspect != 1:
            return self._converted("gray")
        plane = frame.planes[0]
        rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)
        return self._upright(rows[: frame.height, : frame.width])

    def rgb(self) -> Pixels:
        return self._converted("rgb24")

    def _converted(self, format: str) -> Pixels:
        width = round(self.decoded.width * self.pixel_aspect)
        return self._upright(self.decoded.to_ndarray(width=width, format=format))

    def _upright(self, pixels: np.ndarray) -> Pixels:
        turns = round(self.decoded.rotation / 90) % 4
        return np.rot90(pixels, turns) if turns else pixels


def open_video(path: str | PathLike[str]) -> "av.container.InputContainer":
    import av  # here, so that work on pictures does not wait for it

    try:
        if not Path(path).stat().st_size:
            raise InputError(f"{path}: the file is empty")
        # Absolute, or FFmpeg would read "12:30.mp4" as an address.
        container = av.open(str(Path(path).absolute()), metadata_errors="ignore")
    except av.InvalidDataError as error:
        raise InputError(f"{path}: not a video in a known format, or damaged") from error
    except (OSError, av.FFmpegError) as error:
        raise InputError.about(path, error) from error
    if not container.streams.video:
        container.close()
        raise InputError(f"{path}: the file holds no video")
    return container


def read_video(path: str | PathLike[str]) -> Iterator[VideoFrame]:
    """A file that cannot be opened is refused at once; one that breaks, after its good frames."""
    return _frames(open_video(path), path)


def _frames(
    container: "av.container.InputContainer", path: str | PathLike[str]
) -> Iterator[VideoFrame]:
    import av

    with container:
        stream = container.streams.video[0]
        aspect = stream.sample_aspect_ratio or Fraction(1)
        interval = float(1 / (stream.guessed_rate or _FALLBACK_RATE))
        index, origin, time = 0, None, -interval
        try:
            for decoded in container.decode(stream):
                if origin is None and decoded.pts is not None:
                    origin = decoded.time - (time + interval)
                stamp = None if origin is None or decoded.pts is None else decoded.time - origin
                time = stamp if stamp is not None and stamp > time else time + interval
                yield VideoFrame(index, time, decoded, aspect)
                index += 1
        except av.FFmpegError as error:
            raise InputError(f"{path}: damaged after {index} frames: {error.strerror}") from error
        if not index:
            raise InputError(f"{path}: no frame can be decoded")
