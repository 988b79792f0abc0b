"""Opening a video file or a stream, and choosing the pictures in it."""

import re
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facepyramid.errors import InputError, shown
from facepyramid.media.images.arrays import MAX_PIXELS

if TYPE_CHECKING:
    import av

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv")  # those that are written
_OTHER_SUFFIXES = (
    *(".3gp", ".asf", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mpeg", ".mpg", ".mts", ".mxf"),
    *(".ogv", ".ts", ".vob", ".webm", ".wmv"),
)
_SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "rtp", "tcp", "udp")
_STREAM_ADDRESS = re.compile("([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_PLAYLIST_ADDRESS = re.compile(r"https?://[^?#]*\.m3u8?($|[?#])", re.IGNORECASE)
_PATIENCE = 10  # seconds
_PLAYLIST_PATIENCE = 60  # A live playlist is silent for a segment's length.


def is_video_name(path: Path) -> bool:
    return path.suffix.lower() in (*VIDEO_SUFFIXES, *_OTHER_SUFFIXES)


def is_address(source: object) -> bool:
    """A `Path` never is one."""
    return isinstance(source, str) and bool(_STREAM_ADDRESS.match(source))


def open_video(source: str | PathLike[str]) -> "av.container.InputContainer":
    """A file, or a `str` that is a stream's address."""
    import av  # here, so that work on pictures does not wait for it

    name, options = shown(source), {"max_pixels": str(MAX_PIXELS)}
    try:
        if is_address(source):
            container = _open_address(str(source), options)
        elif Path(source).is_file() and not Path(source).stat().st_size:
            raise InputError(f"{name}: the file is empty")
        else:  # Absolute, or FFmpeg would read "12:30.mp4" as an address.
            container = av.open(str(Path(source).absolute()), "r", None, options)
    # Never from the error, which names the password.
    except av.InvalidDataError:
        raise InputError(f"{name}: not a video in a known format, or damaged") from None
    except (av.ExitError, TimeoutError):
        raise InputError(f"{name}: no answer for {_PATIENCE} seconds") from None
    except (OSError, av.FFmpegError) as error:
        raise InputError.about(name, error) from None
    # FFmpeg can render any text file as a film of a terminal.
    if not _moving(container) or container.format.name == "tty":
        container.close()
        raise InputError(f"{name}: holds no video")
    return container


def main_stream(container: "av.container.InputContainer") -> "av.VideoStream":
    """The largest, since a playlist or a broadcast offers several sizes; of equals, the first."""
    return max(_moving(container), key=lambda stream: stream.cctx.width * stream.cctx.height)


def _moving(container: "av.container.InputContainer") -> list["av.VideoStream"]:
    """Not cover art, which may be marked as such or be a track of one frame."""
    from av.stream import Disposition

    art = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [each for each in container.streams.video if each.cctx and not each.disposition & art]
    films = [each for each in streams if each.frames != 1]
    return [each for each in films if each.cctx.name not in ("mjpeg", "png")] or films or streams


def _open_address(address: str, options: dict[str, str]) -> "av.container.InputContainer":
    import ssl

    import av

    scheme, _, rest = address.partition(":")
    if (scheme := scheme.lower()) not in _SCHEMES:
        raise InputError(f"{shown(address)}: the streams that are read are {', '.join(_SCHEMES)}")
    network = {
        # Without `file`, so that a playlist from elsewhere cannot name this computer's files.
        "protocol_whitelist": ",".join([*_SCHEMES, "httpproxy", "tls", "crypto"]),
        "tls_verify": "1",
        "rtsp_flags": "prefer_tcp",  # A firewall drops UDP in silence.
    }
    if certificates := ssl.get_default_verify_paths().cafile:
        network["ca_file"] = certificates
    settings: dict[str, Any] = {"timeout": _PATIENCE}
    if _PLAYLIST_ADDRESS.match(address):
        from facepyramid.media.video.hls import Fetcher

        options = options | {"http_persistent": "0"}
        settings = {"timeout": _PLAYLIST_PATIENCE, "io_open": Fetcher(network, _PATIENCE)}
    return av.open(f"{scheme}:{rest}", "r", None, options | network, **settings)
