from fractions import Fraction

import av
import numpy as np
import pytest

_BITS = 8


@pytest.fixture(scope="session")
def numbered():
    """Writes a video, 30 frames a second, each of which shows its number as a row of bits."""

    def write(path, count=150, codec="libx264", zoom=1, **options):
        noise = np.random.default_rng(0)
        format = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        settings = (
            {"g": "15", "sc_threshold": "0", "preset": "veryfast"} if codec == "libx264" else {}
        )
        with av.open(str(path), "w", options=options) as file:
            size = {"width": 16 * _BITS * zoom, "height": 64}
            video = file.add_stream(codec, 30, settings, pix_fmt=format, **size)
            for n in range(count):
                pixels = noise.integers(100, 140, (64, size["width"], 3), np.uint8)
                pixels[:32] = np.repeat(255 * (n >> np.arange(_BITS) & 1), 16 * zoom)[:, None]
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
                frame.pts, frame.time_base = n, Fraction(1, 30)
                file.mux(video.encode(frame))
            file.mux(video.encode())
        return path

    return write


@pytest.fixture(scope="session")
def number_of():
    """The number that a frame of `numbered` shows."""
    return lambda frame: int((frame.rgb()[16, 8::16, 1] > 128) @ (1 << np.arange(_BITS)))
