"""Fetching an HLS stream's playlists and segments for FFmpeg.

Left to itself, FFmpeg forgets the trusted certificates after the first playlist.
"""

import io
import re
from http.client import HTTPException
from urllib import request
from urllib.parse import unquote, urljoin, urlsplit

import av

_REFERENCE = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]+', re.MULTILINE)


class Fetcher:
    """PyAV's `io_open`. `network` are FFmpeg's options, and `patience` is in seconds."""

    def __init__(self, network: dict[str, str], patience: float) -> None:
        self._network, self._patience = network, patience
        self._passwords = request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = request.build_opener(
            request.HTTPCookieProcessor(),
            request.HTTPBasicAuthHandler(self._passwords),
            request.HTTPDigestAuthHandler(self._passwords),
        )
        self._has_begun = False

    def __call__(self, address: str, flags: int, options: dict[str, str]) -> io.BytesIO:
        fetch = self._decrypted if address.startswith("crypto+") else self._fetched
        try:
            content = fetch(address, options)
        except (OSError, HTTPException, ValueError, av.FFmpegError) as error:
            if not self._has_begun:  # An HTTP client's own errors may quote the address.
                raise OSError(error if isinstance(error, OSError) else "no usable answer") from None
            content = b""  # A lost segment is a hole in the video, and is reported as one.
        self._has_begun = True
        return io.BytesIO(content)

    def _fetched(self, address: str, options: dict[str, str]) -> bytes:
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https"):
            return b""
        host = parts.netloc.rpartition("@")[2]
        if parts.username:
            credentials = unquote(parts.username), unquote(parts.password or "")
            self._passwords.add_password(None, f"{parts.scheme}://{host}/", *credentials)
        asked = request.Request(parts._replace(netloc=host).geturl())
        if "end_offset" in options:
            asked.add_header("Range", f"bytes={options['offset']}-{int(options['end_offset']) - 1}")
        with self._opener.open(asked, timeout=self._patience) as answer:
            content, base = answer.read(), answer.url
        if not content.startswith(b"#EXTM3U"):
            return content
        # Absolute, because FFmpeg does not learn where a redirection led.
        return _REFERENCE.sub(lambda name: urljoin(base, name[0]), content.decode()).encode()

    def _decrypted(self, address: str, options: dict[str, str]) -> bytes:
        with av.open(address, "r", "data", options | self._network, timeout=self._patience) as file:
            return b"".join(map(bytes, file.demux()))
