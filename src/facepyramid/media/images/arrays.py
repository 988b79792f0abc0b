"""Arrays of any accepted type and layout, as 8-bit grey or colour pixels."""

from collections.abc import Callable

import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Pixels

MAX_PIXELS = 2**28

_ACCEPTED = (
    "accepted are (H, W), (H, W, C) and (C, H, W) with 1, 3 or 4 channels, "
    "as uint8, uint16 or floats from 0 to 1"
)
_CHANNELS = (1, 3, 4)
_STRIP_PIXELS = 200_000


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise past_limit(f"{width}x{height}", MAX_PIXELS)


def past_limit(size: str, limit: int) -> InputError:
    return InputError(f"{size} pixels exceed the limit of {limit // 10**6} megapixels")


def from_array(array: np.ndarray, may_be_padded: bool = False) -> Pixels:
    """(H, W) or (H, W, 3). It is `array` itself where that needs no change. If it `may_be_padded`,
    a fourth channel that is 0 throughout is no alpha: screen grabs and cameras give such BGRX."""
    shape = array.shape
    if array.ndim == 3 and shape[2] not in _CHANNELS and shape[0] in _CHANNELS:
        array = array.transpose(1, 2, 0)
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in _CHANNELS or not array.size:
        raise InputError(f"an array of shape {shape} is not a picture: {_ACCEPTED}")
    height, width = array.shape[:2]
    check_size(width, height)
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if may_be_padded and channels == 4 and not array[..., 3].any():
        array, channels = np.ascontiguousarray(array[..., :3]), 3
    if array.dtype == np.uint8 and channels != 4:
        return array
    colour, alpha = (array[..., :3], array[..., 3:]) if channels == 4 else (array, None)
    gain = 255 / _peak(colour)
    opaque = 1 if alpha is None else _opaque(alpha)

    def convert(rows: slice) -> np.ndarray:
        levels = np.multiply(colour[rows], gain, dtype=np.float32)
        if alpha is not None:  # Over mid-grey, so that both dark and light artwork stays visible.
            levels = (levels - 128) * np.divide(alpha[rows], opaque, dtype=np.float32) + 128
        return levels.round(out=levels).clip(0, 255, out=levels)

    return by_strips(colour.shape, convert)


def by_strips(shape: tuple[int, ...], convert: Callable[[slice], np.ndarray]) -> Pixels:
    """Strips stay in the cache, and a large picture is spared its intermediate copies."""
    pixels = np.empty(shape, np.uint8)
    count = max(_STRIP_PIXELS // shape[1], 1)
    for top in range(0, shape[0], count):
        rows = slice(top, min(top + count, shape[0]))
        pixels[rows] = convert(rows)
    return pixels


def _peak(array: np.ndarray) -> float:
    """The value that stands for white."""
    if array.dtype == np.uint8:
        return 255.0
    if array.dtype.kind == "u" and array.itemsize == 2:
        return max(float(array.max()), 255.0)  # It serves 10-, 12- and 16-bit values alike.
    if array.dtype.kind != "f":
        raise InputError(f"an array of {array.dtype} is not a picture: {_ACCEPTED}")
    lowest, highest = float(array.min()), float(array.max())
    if not (lowest >= -0.1 and highest <= 1.1):  # Resampling overshoots a little; NaN fails.
        raise InputError(f"the values run from {lowest:g} to {highest:g}: {_ACCEPTED}")
    return 1.0


def _opaque(alpha: np.ndarray) -> float:
    """The value that stands for opaque: for 16 bits, the top of the depth that is in use."""
    peak = _peak(alpha)
    return next(top for top in (1, 255, 1023, 4095, 16383, 65535) if peak <= top)
