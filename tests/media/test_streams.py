"""Streams, from servers of the tests' own on this computer."""

import base64
import http.client
import http.server
import io
import shutil
import socket
import ssl
import struct
import subprocess
import threading
import time
import traceback
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import av
import pytest
from PIL import Image

import facepyramid
from facepyramid import InputError
from facepyramid.errors import shown
from facepyramid.media.video.sources import open_source


@contextmanager
def serving(answer, tls=None):
    """`answer` takes a request, and gives its bytes, or pieces of them to send in chunks."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.status, self.extra = 200, {"Connection": "close"}
            content = answer(self)
            self.send_response(404 if content is None else self.status)
            if is_whole := isinstance(content := content or b"", bytes):
                self.extra["Content-Length"] = len(content)
            else:
                self.extra["Transfer-Encoding"] = "chunked"
            for header in self.extra.items():
                self.send_header(*header)
            self.end_headers()
            with suppress(OSError):
                for piece in () if is_whole else content:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
                self.wfile.write(content if is_whole else b"0\r\n\r\n")

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def files_of(folder):
    def answer(request):
        path = folder / request.path.partition("?")[0].lstrip("/")
        return path.read_bytes() if path.is_file() else None

    return answer


@pytest.fixture
def clock(monkeypatch):
    """The time as the readers of streams see it, which only the test moves."""
    clock = SimpleNamespace(now=1.0)
    clock.monotonic = lambda: clock.now
    for module in ("live", "reading"):
        monkeypatch.setattr(f"facepyramid.media.video.{module}.time", clock)
    return clock


@pytest.fixture
def playlist(tmp_path, numbered):
    """Four segments of 15 frames."""
    return numbered(tmp_path / "a.m3u8", 60, hls_time="0.5", hls_list_size="0")


def test_a_file_of_unstated_length_is_read_whole_by_a_slow_reader(tmp_path, numbered, clock):
    content = numbered(tmp_path / "a.ts").read_bytes()
    with serving(lambda _: [content]) as host:
        frames = open_source(f"http://{host}/a.ts").frames
        first = next(frames)
        for thread in threading.enumerate():
            if thread.name == "facepyramid reader":
                thread.join()
        clock.now += 1000
        assert [frame.index for frame in (first, *frames)] == list(range(150))


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_live_burst_is_dropped_only_for_a_reader_that_falls_behind(
    tmp_path, numbered, clock, is_slow
):
    content, done = numbered(tmp_path / "a.ts", 240).read_bytes(), threading.Event()

    def endless(_):
        yield content
        done.wait()

    with serving(endless) as host:
        source = open_source(f"http://{host}/a.ts")
        indices = [next(source.frames).index]
        time.sleep(0.3)  # for the burst to be read ahead
        clock.now += 7 if is_slow else 0
        indices += [next(source.frames).index for _ in range(20)]
        done.set()
        source.frames.close()
    assert source.is_live
    assert indices[1] > 180 if is_slow else indices == list(range(21))


def test_a_live_playlist_is_live_and_loses_no_burst(playlist, clock):
    whole = playlist.read_text()
    playlist.write_text(whole[: whole.rindex("#EXTINF")])
    with serving(files_of(playlist.parent)) as host:
        source = open_source(f"http://{host}/a.m3u8")
        playlist.write_text(whole)
        assert source.is_live
        assert [frame.index for frame in source.frames] == list(range(60))


def test_of_a_master_playlist_the_largest_variant_is_read(playlist, numbered):
    numbered(playlist.with_name("b.m3u8"), 60, zoom=2)
    variants = [f"#EXT-X-STREAM-INF:BANDWIDTH={n}\n{name}.m3u8\n" for n, name in enumerate("ab", 1)]
    playlist.with_name("all.m3u8").write_text("".join(["#EXTM3U\n", *variants]))
    with serving(files_of(playlist.parent)) as host:
        source = open_source(f"http://{host}/all.m3u8")
        assert not source.is_live
        assert [frame.rgb().shape[1] for frame in source.frames] == [256] * 60


def test_a_lost_segment_is_named(playlist):
    playlist.with_name("a2.ts").unlink()
    frames = []
    with serving(files_of(playlist.parent)) as host, pytest.raises(InputError, match="15 frames"):
        frames.extend(open_source(f"http://{host}/a.m3u8").frames)
    assert [frame.index for frame in frames] == [*range(30), *range(45, 60)]


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, for a certificate")
@pytest.mark.parametrize("kind", ["plain", "encrypted", "one file"])
def test_https_segments_are_verified_against_the_trusted_certificates(
    tmp_path, numbered, monkeypatch, kind
):
    options = {"encrypted": {"hls_enc": "1", "hls_enc_key_url": "a.m3u8.key"}}.get(kind, {})
    options |= {"hls_flags": "single_file"} if kind == "one file" else {}
    monkeypatch.chdir(tmp_path)
    numbered(tmp_path / "a.m3u8", 60, hls_time="0.5", hls_list_size="0", **options)
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out trusted -subj /CN=test"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("trusted", "key")

    def answer(request):
        if request.path == "/moved/a.m3u8":
            if request.headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}":
                request.status, request.extra["Location"] = 302, "/a.m3u8"
            else:
                request.status, request.extra["WWW-Authenticate"] = 401, 'Basic realm="a"'
            return b""
        content = files_of(tmp_path)(request)
        first, _, last = (request.headers["Range"] or "bytes=0-")[6:].partition("-")
        return content[int(first) : int(last or len(content)) + 1]

    with serving(answer, tls) as host:
        address = f"https://me:p%40ss@{host}/moved/a.m3u8"
        with pytest.raises(InputError, match="certificate"):
            open_source(address)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "trusted"))
        assert [frame.index for frame in open_source(address).frames] == list(range(60))


def test_an_mjpeg_camera_is_timed_as_it_sends_and_outlives_a_broken_picture(clock):
    Image.effect_noise((96, 96), 50).save(picture := io.BytesIO(), "JPEG")
    taken = threading.Semaphore(0)

    def camera(request):
        request.extra["Content-Type"] = "multipart/x-mixed-replace; boundary=next"
        return parts()

    def parts():
        for n in range(5):
            body = bytes(5000) if n == 2 else picture.getvalue()
            yield b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(body)
            yield body + b"\r\n"
            if n != 2:
                taken.acquire(timeout=10)
            clock.now += 0.2

    frames = []
    with serving(camera) as host, pytest.raises(InputError, match="1 frame lost"):  # noqa: PT012
        for frame in open_source(f"http://{host}/video").frames:
            frames.append((frame.index, round(frame.time, 3)))
            taken.release()
    assert frames == [(0, 0), (1, 0.2), (3, 0.6), (4, 0.8)]


def serve_rtsp(server, units):
    """A camera behind a firewall: it agrees to UDP, but only what goes over TCP arrives.
    `units` are H.264's, each with its frame's number."""
    connection, transport = server.accept()[0], ""
    description = "v=0\r\ns=a\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"
    with connection, connection.makefile("rb") as requests, suppress(OSError):
        while method := requests.readline().partition(b" ")[0]:
            headers = http.client.parse_headers(requests)
            transport = headers["Transport"] or transport
            body = description if method == b"DESCRIBE" else ""
            connection.sendall(
                f"RTSP/1.0 200 OK\r\nCSeq: {headers['CSeq']}\r\nSession: 1\r\n"
                f"Transport: {transport}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if method == b"PLAY" and "TCP" in transport:
                for count, (number, unit) in enumerate(units):
                    packet = struct.pack("!BBHII", 0x80, 96, count, 3000 * (number + 1), 1) + unit
                    connection.sendall(struct.pack("!cBH", b"$", 0, len(packet)) + packet)
                return


def test_rtsp_is_read_where_udp_is_blocked(tmp_path, numbered, number_of):
    with av.open(numbered(tmp_path / "a.ts", 60)) as file:
        start = file.streams.video[0].start_time
        units = [
            ((packet.pts - start) // 3000, unit)
            for packet in file.demux()
            for unit in bytes(packet).split(b"\0\0\1")[1:]
        ]
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve_rtsp, args=[server, units], daemon=True).start()
        source = open_source(f"rtsp://127.0.0.1:{server.getsockname()[1]}/camera")
        assert source.is_live
        assert [number_of(frame) for frame in source.frames][-1] == 59


def test_an_address_keeps_its_password_and_cannot_name_local_files(playlist):
    playlist.write_text(playlist.read_text().replace("\na", f"\nfile://{playlist.parent}/a"))
    with serving(files_of(playlist.parent)) as host:
        for name in ("gone", "gone.m3u8", "gone .m3u8"):
            address = f"http://me:secret@{host}/secret/{name}?key=secret"
            with pytest.raises(InputError, match=f"^http://{host}: ") as refusal:
                facepyramid.track(address)
            assert "secret" not in "".join(traceback.format_exception(refusal.value))
        with pytest.raises(InputError, match="not a video"):
            facepyramid.track(f"http://{host}/a.m3u8")


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("rtsp://me:secret@host:554/secret", "rtsp://host:554"),
        ("rtsp://me:sec@ret@[::1]:554", "rtsp://[::1]:554"),
        ("rtsp://host/?user=me@site&password=secret", "rtsp://host"),
        ("rtsp://host&user=me@site&password=secret", "rtsp://host"),
        ("rtsp://me:12/secret@host/", "rtsp://me"),
        ("https:/me:secret@host/a.jpg", "https://host"),
        ("C:/photos/me@home.jpg", "C:/photos/me@home.jpg"),
    ],
)
def test_only_the_scheme_and_host_are_shown(address, expected):
    assert shown(address) == expected


def test_an_unknown_scheme_is_refused_as_such():
    with pytest.raises(InputError, match=r"^srt://host: the streams that are read are http"):
        facepyramid.track("srt://host?passphrase=secret")


def test_a_silent_stream_is_given_up(monkeypatch):
    monkeypatch.setattr("facepyramid.media.video.opening._PATIENCE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.raises(InputError):
        facepyramid.track(f"tcp://127.0.0.1:{server.getsockname()[1]}")
