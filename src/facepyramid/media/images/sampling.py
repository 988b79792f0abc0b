"""Patches from a picture at any position, scale and roll, without aliasing."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

# A patch is read from the octave in which its pixels lie 0.8 to 1.6 pixels apart.
FINEST_STEP = 0.8
# Octaves under this many pixels across are quicker to make when they are needed.
LEAST_KEPT = 16
# Fewer patches are quicker to cut one by one, and OpenCV remaps only pictures with shorter sides.
_MANY, _REMAP_LIMIT = 8, 2**15 - 1
# OpenCV remaps four channels twice as fast as three. Adding one to an octave pays when it has
# fewer than this many times the patches' pixels.
_WIDENING = 10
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

    __slots__ = ("_bgr", "_coarsest", "_octaves", "_widened", "height", "width")

    def __init__(self, pixels: Pixels, bgr: bool = False, halves: Sequence[Pixels] = ()) -> None:
        """`halves` are the octaves that follow `pixels`, if the caller has them."""
        self.height, self.width = pixels.shape[:2]
        self._octaves: list[np.ndarray] = [pixels, *halves]
        self._coarsest = min(self.height, self.width).bit_length() - 1
        self._bgr = bgr
        self._widened: dict[int, np.ndarray] = {}

    def keep_octaves(self) -> None:
        """Halve the whole picture once. It pays before a search."""
        self._octaves[-1:] = octaves(self._octaves[-1], LEAST_KEPT)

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
        if halvings > 3:  # 4x4 samples of each pixel will do, and spare reading most rows.
            apart, halvings = 1 << halvings - 2, 2
            region = region[apart // 2 :: apart]
            region = cv2.resize(region, (region.shape[1] // apart, len(region)))
            centre -= 0.125j / apart  # Those rows lie half a row low.
        for _ in range(halvings):
            region = _halved(region)

        self._warp(region, centre - across - along - complex(left, top), right, down, out)

    def glance(self, centre: complex, right: complex, down: complex, out: Pixels) -> None:
        """As `sample`, from 2x2 samples for each pixel. That aliases, but costs the same at any
        scale, which suits patches that are only compared with one another."""
        height, width = out.shape[:2]
        fine = np.empty((2 * height, 2 * width, *out.shape[2:]), np.uint8)
        if self._octaves[0][0].flags.c_contiguous and max(self.width, self.height) < _REMAP_LIMIT:
            first = centre - right * (width / 2 - 0.25) - down * (height / 2 - 0.25)
            self._warp(self._octaves[0], first, right / 2, down / 2, fine)
        else:  # OpenCV would copy all of it.
            Picture.sample(self, centre, right / 2, down / 2, fine)
        cv2.resize(fine, (width, height), out, 0, 0, cv2.INTER_AREA)

    def _warp(
        self, source: np.ndarray, first: complex, right: complex, down: complex, out: Pixels
    ) -> None:
        matrix = np.array(
            ((right.real, down.real, first.real), (right.imag, down.imag, first.imag))
        )
        conversion = _CONVERSIONS[source.ndim, out.ndim][self._bgr]
        into = out if conversion is None else None
        patch = cv2.warpAffine(source, matrix, out.shape[1::-1], into, _BILINEAR, _REPEAT)
        if conversion is not None:
            cv2.cvtColor(patch, conversion, out)

    def sample_many(
        self, centres: np.ndarray, rights: np.ndarray, downs: np.ndarray, out: Pixels
    ) -> None:
        """As `sample`, for (N,) of each and N patches. A kept octave gives all its patches in one
        call."""
        singly: Iterable[int] = range(len(out))
        if len(out) >= _MANY and max(self.width, self.height) < _REMAP_LIMIT:
            levels = (np.frexp(abs(rights) / FINEST_STEP)[1] - 1).clip(0)
            singly = (levels >= len(self._octaves)).nonzero()[0].tolist()
            for level in np.bincount(levels)[: len(self._octaves)].nonzero()[0].tolist():
                n, shrink = (levels == level).nonzero()[0], 0.5**level
                middles = (centres[n] + (0.5 + 0.5j)) * shrink - (0.5 + 0.5j)
                frames = np.array([rights[n] * shrink, downs[n] * shrink, middles]).T
                out[n] = self._remapped(level, frames, out.shape[1:])
        for one in singly:
            Picture.sample(self, centres.item(one), rights.item(one), downs.item(one), out[one])

    def _remapped(self, level: int, frames: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """`frames` are (N, 3): each patch's steps to the right and down, and its centre."""
        x, y = np.array([frames.real, frames.imag], np.float32) @ _grid(*shape[:2])
        source = self._widened.get(level, self._octaves[level])
        if source.shape[2:] == (3,) and x.size * _WIDENING > source.shape[0] * source.shape[1]:
            source = self._widened[level] = cv2.cvtColor(source, cv2.COLOR_RGB2RGBA)
        rows = cv2.remap(source, x, y, cv2.INTER_LINEAR, None, _REPEAT)
        if rows.shape[2:] == (4,):
            rows = cv2.cvtColor(rows, cv2.COLOR_RGBA2RGB)
        if (conversion := _CONVERSIONS[rows.ndim, len(shape)][self._bgr]) is not None:
            rows = cv2.cvtColor(rows, conversion)
        return rows.reshape(-1, *shape)

    def thumbnail(self, size: tuple[int, int]) -> Pixels:
        """Of (width, height) single pixels, so that it costs the same for any picture."""
        pixels = self._octaves[0]
        if not pixels[0].flags.c_contiguous:  # OpenCV would copy all of it.
            pixels = pixels[:: max(self.height // size[1], 1), :: max(self.width // size[0], 1)]
        return self._grey(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST))

    def _grey(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, _CONVERSIONS[3, 2][self._bgr])


class YuvPicture(Picture):
    """A video frame's planes as they were decoded. Only the patches are converted to RGB; grey
    ones are the luma itself.

    Args:
        chroma: the U and V planes, each at half the luma's width and height.
        to_rgb: the (3, 4) affine map from Y, U and V.
    """

    __slots__ = ("_chroma", "_to_rgb")

    def __init__(self, luma: Pixels, chroma: Sequence[Pixels], to_rgb: np.ndarray) -> None:
        super().__init__(luma)
        self._chroma, self._to_rgb = [Picture(plane) for plane in chroma], to_rgb

    def keep_octaves(self) -> None:
        for plane in (self, *self._chroma):
            Picture.keep_octaves(plane)

    def sample(self, centre: complex, right: complex, down: complex, out: Pixels) -> None:
        self._sample(Picture.sample, centre, right, down, out, out.ndim == 3)

    def glance(self, centre: complex, right: complex, down: complex, out: Pixels) -> None:
        self._sample(Picture.glance, centre, right, down, out, out.ndim == 3)

    def sample_many(
        self, centres: np.ndarray, rights: np.ndarray, downs: np.ndarray, out: Pixels
    ) -> None:
        self._sample(Picture.sample_many, centres, rights, downs, out, out.ndim == 4)

    def _sample(
        self, cut: Callable[..., None], centre: Any, right: Any, down: Any, out: Pixels, rgb: bool
    ) -> None:
        if not rgb:
            return cut(self, centre, right, down, out)
        planes = np.empty((3, *out.shape[:-1]), np.uint8)
        cut(self, centre, right, down, planes[0])
        halved = centre / 2 - (0.25 + 0.25j), right / 2, down / 2
        cut(self._chroma[0], *halved, planes[1])
        cut(self._chroma[1], *halved, planes[2])
        y, u, v = planes.reshape(3, 1, -1)
        cv2.transform(cv2.merge((y, u, v)), self._to_rgb, out.reshape(1, -1, 3))


@functools.cache
def _grid(height: int, width: int) -> np.ndarray:
    """(3, height * width): each pixel's x and y from a patch's middle, and 1."""
    y, x = np.indices((height, width)).reshape(2, -1)
    return np.array([x - (width - 1) / 2, y - (height - 1) / 2, np.ones_like(x)], np.float32)


def octaves(pixels: np.ndarray, least: int = 1) -> list[np.ndarray]:
    """The picture and its repeated halves, down to `least` pixels across."""
    halves = [pixels]
    while min(halves[-1].shape[:2]) >= 2 * least:
        halves.append(_halved(halves[-1]))
    return halves


def _span(middle: float, radius: float, length: int) -> tuple[int, int]:
    """The pixels that interpolation touches along one axis; never empty."""
    start, end = int(middle - radius), int(middle + radius) + 2
    if 0 <= start < end <= length:
        return start, end
    start = min(max(start, 0), length - 1)
    return start, min(max(end, start + 1), length)


def _halved(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    if (height | width) & 1:
        pixels = pixels[: height & -2, : width & -2]
    return cv2.resize(pixels, (width >> 1, height >> 1), None, 0, 0, cv2.INTER_AREA)
