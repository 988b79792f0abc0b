"""Video frames, the way a player shows them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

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
_LENGTH_TOLERANCE = 0.5  # seconds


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
        rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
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
    # FFmpeg can render any text file as a film of a terminal.
    if not container.streams.video or container.format.name == "tty":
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
            for decoded in _decoded(container, interval):
                stamp = time
                if decoded.pts is not None:
                    origin = decoded.time - (time + interval) if origin is None else origin
                    stamp = decoded.time - origin
                time = stamp if stamp > time else time + interval
                yield VideoFrame(index, time, decoded, aspect)
                index += 1
        except (av.FFmpegError, EOFError) as error:
            cause = "cut short" if isinstance(error, EOFError) else "damaged"
            raise InputError(f"{path}: {cause} after {index} frames") from error
        if not index:
            raise InputError(f"{path}: no frame can be decoded")


def _decoded(
    container: "av.container.InputContainer", interval: float
) -> Iterator["av.VideoFrame"]:
    """FFmpeg ends a truncated file as if it were whole, so its length is checked here."""
    stream, end = container.streams.video[0], 0.0
    for packet in container.demux():
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            end = max(end, (stamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream is stream:
            yield from stream.decode(packet)
    if end < _declared_seconds(container) - _LENGTH_TOLERANCE - 2 * interval:
        raise EOFError


def _declared_seconds(container: "av.container.InputContainer") -> float:
    """0 for the formats whose length is only estimated."""
    stream, format = container.streams.video[0], container.format.name.split(",")[0]
    if format == "matroska":
        return (container.duration or 0) / 1e6
    ticks = {"avi": stream.frames, "mov": stream.duration}.get(format)
    return float((ticks or 0) * (stream.time_base or 0))
