"""Patches from a picture at any position, scale and roll, without aliasing."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

# A patch is read from the octave in which its pixels lie 0.8 to 1.6 pixels apart.
FINEST_STEP = 0.8
# Octaves under this many pixels across are quicker to make when they are needed.
LEAST_KEPT = 16
_DARK = 12  # the mean grey level over black
_VIDEO_BLACK = 16  # in the luma plane of most files
_BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.6).round().astype(np.uint8)
_BILINEAR, _REPEAT = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
# By the dimensions of the picture and of the patch: from RGB, and from BGR.
_CONVERSIONS: dict[tuple[int, int], tuple[Any, Any]] = {
    (2, 2): (None, None),
    (2, 3): (cv2.COLOR_GRAY2RGB, cv2.COLOR_GRAY2RGB),
    (3, 2): (cv2.COLOR_RGB2GRAY, cv2.COLOR_BGR2GRAY),
    (3, 3): (None, cv2.COLOR_BGR2RGB),
}


class Picture:
    """An (H, W) or (H, W, 3) uint8 picture. Only the regions that are sampled get converted."""

    __slots__ = ("_bgr", "_coarsest", "_octaves", "height", "width")

    def __init__(self, pixels: Pixels, bgr: bool = False, halves: Sequence[Pixels] = ()) -> None:
        """`halves` are the octaves that follow `pixels`, if the caller has them."""
        self.height, self.width = pixels.shape[:2]
        self._octaves: list[np.ndarray] = [pixels, *halves]
        self._coarsest = min(self.height, self.width).bit_length() - 1
        self._bgr = bgr

    def keep_octaves(self) -> None:
        """Halve the whole picture once. It pays before a search."""
        self._octaves[-1:] = octaves(self._octaves[-1], LEAST_KEPT)

    def octave(self, step: float) -> tuple[Pixels, int]:
        """The coarsest kept octave whose pixels lie at most `step` apart, and how far that is."""
        octave = min(max(int(math.log2(step)), 0), len(self._octaves) - 1)
        return self._grey(self._octaves[octave]), 1 << octave

    def sample(self, centre: complex, right: complex, down: complex, out: Pixels) -> None:
        """Fill `out`, grey (h, w) or RGB (h, w, 3), with the patch about `centre`, whose
        neighbouring pixels lie `right` and `down` apart in the picture. Past the picture's edge,
        the edge repeats."""
        # Comparisons in place of min and max, whose calls would take as long as the warp.
        octave = math.frexp(abs(right) / FINEST_STEP)[1] - 1
        if octave > 0:
            octave = octave if octave < self._coarsest else self._coarsest
            shrink = 0.5**octave
            centre = (centre + (0.5 + 0.5j)) * shrink - (0.5 + 0.5j)
            right, down = right * shrink, down * shrink
        else:
            octave = 0
        height, width = out.shape[:2]
        across, along = right * ((width - 1) / 2), down * ((height - 1) / 2)
        left, end_x = _span(centre.real, abs(across.real) + abs(along.real), self.width >> octave)
        top, end_y = _span(centre.imag, abs(across.imag) + abs(along.imag), self.height >> octave)

        halvings = octave + 1 - len(self._octaves)
        if halvings < 0:
            halvings = 0
        rows = slice(top << halvings, end_y << halvings)
        region = self._octaves[octave - halvings][rows, left << halvings : end_x << halvings]
        if halvings > 2:  # 4x4 samples of each pixel will do, and spare reading most rows.
            apart, halvings = 1 << halvings - 2, 2
            region = region[apart // 2 :: apart]
            region = cv2.resize(region, (region.shape[1] // apart, len(region)))
            centre -= 0.125j / apart  # Those rows lie half a row low.
        for _ in range(halvings):
            region = _halved(region)

        first = centre - across - along - complex(left, top)
        matrix = np.array(
            ((right.real, down.real, first.real), (right.imag, down.imag, first.imag))
        )
        conversion = _CONVERSIONS[region.ndim, out.ndim][self._bgr]
        into = out if conversion is None else None
        patch = cv2.warpAffine(region, matrix, (width, height), into, _BILINEAR, _REPEAT)
        if conversion is not None:
            cv2.cvtColor(patch, conversion, out)

    def thumbnail(self, size: tuple[int, int]) -> Pixels:
        """Of (width, height) single pixels, so that it costs the same for any picture."""
        pixels = self._octaves[0]
        if not pixels[0].flags.c_contiguous:  # OpenCV would copy all of it.
            pixels = pixels[:: max(self.height // size[1], 1), :: max(self.width // size[0], 1)]
        return self._grey(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST))

    def brightened(self, thumbnail: Pixels) -> "Picture":
        """Itself, unless it is so dark that the networks would take its faces for noise."""
        if (mean := cv2.sumElems(thumbnail)[0] / thumbnail.size) >= _DARK + _VIDEO_BLACK:
            return self
        if mean - (black := min(int(thumbnail.min()), _VIDEO_BLACK)) >= _DARK:
            return self
        table = _BRIGHTER[(np.arange(256) - black).clip(0)]
        return Picture(np.asarray(cv2.LUT(self._grey(self._octaves[0]), table), np.uint8))

    def _grey(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, _CONVERSIONS[3, 2][self._bgr])


def octaves(pixels: np.ndarray, least: int = 1) -> list[np.ndarray]:
    """The picture and its repeated halves, down to `least` pixels across."""
    halves = [pixels]
    while min(halves[-1].shape[:2]) >= 2 * least:
        halves.append(_halved(halves[-1]))
    return halves


def _span(middle: float, reach: float, length: int) -> tuple[int, int]:
    """The pixels that interpolation touches along one axis; never empty."""
    start, end = int(middle - reach), int(middle + reach) + 2
    if 0 <= start < end <= length:
        return start, end
    start = min(max(start, 0), length - 1)
    return start, min(max(end, start + 1), length)


def _halved(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    if (height | width) & 1:
        pixels = pixels[: height & -2, : width & -2]
    return cv2.resize(pixels, (width >> 1, height >> 1), None, 0, 0, cv2.INTER_AREA)
