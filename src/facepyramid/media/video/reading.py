"""Video frames, the way a player shows them."""

import errno
import re
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.images.arrays import MAX_PIXELS, check_size, from_array
from facepyramid.media.images.decoding import reoriented
from facepyramid.media.images.sampling import Pixels

if TYPE_CHECKING:
    import av

STREAM_ADDRESS = re.compile("(https?|rtsps?|rtmps?|rtp|srt|tcp|udp)://", re.IGNORECASE)

# Without `file`, so that a playlist from elsewhere cannot name this computer's files.
_NETWORK = "http,https,httpproxy,rtsp,rtsps,rtmp,rtmps,rtp,srt,tcp,udp,tls,crypto"
_PATIENCE = 10  # seconds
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
    pixel_aspect: float
    turn: tuple[bool, int, int]  # to stand it upright, as `reoriented` takes it

    def grey(self) -> Pixels:
        frame = self.decoded
        if frame.format.name not in _LUMA_FIRST or self.pixel_aspect != 1:
            return self._converted("gray")
        plane = frame.planes[0]
        rows = np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)
        return reoriented(rows[: frame.height, : frame.width], *self.turn)

    def rgb(self) -> Pixels:
        return self._converted("rgb24")

    def _converted(self, format: str) -> Pixels:
        frame = self.decoded
        width = max(round(frame.width * self.pixel_aspect), 1)
        check_size(width, frame.height)
        if frame.format.has_palette or any(each.is_alpha for each in frame.format.components):
            format = "rgba"
        return reoriented(from_array(frame.to_ndarray(width=width, format=format)), *self.turn)


def open_video(source: str | PathLike[str]) -> "av.container.InputContainer":
    """A file, or a `str` that is a stream's address."""
    import av  # here, so that work on pictures does not wait for it

    name, options = shown(source), {"max_pixels": str(MAX_PIXELS)}
    try:
        if isinstance(source, str) and STREAM_ADDRESS.match(source):
            options |= {"protocol_whitelist": _NETWORK, "tls_verify": "1"} | _trusted_certificates()
            container = av.open(source, "r", None, options, timeout=_PATIENCE)
        elif Path(source).is_file() and not Path(source).stat().st_size:
            raise InputError(f"{name}: the file is empty")
        else:  # Absolute, or FFmpeg would read "12:30.mp4" as an address.
            container = av.open(str(Path(source).absolute()), "r", None, options)
    except av.InvalidDataError as error:
        raise InputError(f"{name}: not a video in a known format, or damaged") from error
    except av.ExitError:
        raise InputError(f"{name}: no answer for {_PATIENCE} seconds") from None
    except (OSError, av.FFmpegError) as error:
        raise InputError.about(name, error) from None  # FFmpeg's own names the password.
    # FFmpeg can render any text file as a film of a terminal.
    if not container.streams.video or container.format.name == "tty":
        container.close()
        raise InputError(f"{name}: holds no video")
    return container


def shown(source: object) -> str:
    """An address is cut to its scheme and host, because the rest may hold a password or a key."""
    if isinstance(source, str) and (scheme := STREAM_ADDRESS.match(source)):
        return scheme[0] + re.split("[/?#]", source[scheme.end() :].rpartition("@")[2])[0]
    return str(source)


def _trusted_certificates() -> dict[str, str]:
    import ssl

    file = ssl.get_default_verify_paths().cafile
    return {"ca_file": file} if file else {}


def read_video(path: str | PathLike[str]) -> Iterator[VideoFrame]:
    """A file that cannot be opened is refused at once; one that breaks, after its good frames."""
    return frames_of(open_video(path), path)


def expected_frames(container: "av.container.InputContainer") -> int | None:
    stream = container.streams.video[0]
    estimate = round((container.duration or 0) / 1e6 * float(stream.average_rate or 0))
    return stream.frames or estimate or None


def frames_of(
    container: "av.container.InputContainer", source: str | PathLike[str]
) -> Iterator[VideoFrame]:
    import av

    with container:
        stream = container.streams.video[0]
        aspect = float(stream.sample_aspect_ratio or 1)
        interval = float(1 / (stream.guessed_rate or _FALLBACK_RATE))
        index, origin, time, turn = 0, None, -interval, None
        try:
            for decoded in _decoded(container, interval):
                stamp, turn = time, turn or _turn(decoded)
                if decoded.time is not None:
                    # Timestamps start again where two recordings were joined.
                    if origin is None or decoded.time - origin < time - _LENGTH_TOLERANCE:
                        origin = decoded.time - (time + interval)
                    stamp = decoded.time - origin
                time = stamp if stamp > time else time + interval
                yield VideoFrame(index, time, decoded, aspect, turn)
                index += 1
        except (av.FFmpegError, EOFError) as error:
            cause = "damaged" if isinstance(error, av.InvalidDataError) else "cut short"
            where = f"after {index} frames ({max(time, 0):.1f} s)"
            raise InputError(f"{shown(source)}: {cause} {where}") from None
        if not index:
            raise InputError(f"{shown(source)}: no frame can be decoded")


def _turn(frame: "av.VideoFrame") -> tuple[bool, int, int]:
    """The display matrix takes (x, y) to (ax + cy, bx + dy). It may mirror as well as rotate."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (
        np.frombuffer(cast(bytes, matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
    )
    down, across = (b, c) if (transposed := abs(b) > abs(a)) else (d, a)
    return transposed, -1 if down < 0 else 1, -1 if across < 0 else 1


def _decoded(
    container: "av.container.InputContainer", interval: float
) -> Iterator["av.VideoFrame"]:
    """FFmpeg ends a truncated file as if it were whole, so its length is checked here."""
    stream, end = container.streams.video[0], 0.0
    for packet in _packets(container):
        if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
            end = max(end, (stamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream is stream:
            yield from stream.decode(packet)
    if end < _declared_seconds(container) - _LENGTH_TOLERANCE - 2 * interval:
        raise EOFError


def _packets(container: "av.container.InputContainer") -> Iterator["av.Packet"]:
    try:
        yield from container.demux()
    except OSError as error:
        # This is how FFmpeg reports the orderly end of an HTTP stream of unstated length.
        if error.errno != errno.EIO or (container.size or 0) > 0:
            raise


def _declared_seconds(container: "av.container.InputContainer") -> float:
    """0 for the formats whose length is only estimated."""
    stream, format = container.streams.video[0], container.format.name.split(",")[0]
    if format == "matroska":
        return (container.duration or 0) / 1e6
    ticks = {"avi": stream.frames, "mov": stream.duration}.get(format)
    return float((ticks or 0) * (stream.time_base or 0))
