"""Pixels to draw on, in the form in which they will be written."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facepyramid.media.images.sampling import Pixels

# FFmpeg's numbers for the matrices, and their weights of red and blue. The rest count as BT.601.
BT601, _BT709, _BT2020 = 6, 1, 9
_LUMA_WEIGHTS = {BT601: (0.299, 0.114), _BT709: (0.2126, 0.0722), _BT2020: (0.2627, 0.0593)}
LIMITED_RANGE, FULL_RANGE, _UNSPECIFIED = 1, 2, 2


class VideoColour(NamedTuple):
    """What a video's numbers mean, under FFmpeg's names."""

    colorspace: int = BT601
    color_range: int = LIMITED_RANGE
    color_primaries: int = _UNSPECIFIED
    color_trc: int = _UNSPECIFIED

    @functools.cache  # noqa: B019 (there are only a few)
    def from_rgb(self) -> np.ndarray:
        """The (3, 4) affine map from 8-bit RGB to 8-bit Y, Cb and Cr."""
        of_red, of_blue = _LUMA_WEIGHTS.get(self.colorspace, _LUMA_WEIGHTS[BT601])
        luma, (red, _, blue) = np.array([of_red, 1 - of_red - of_blue, of_blue]), np.eye(3)
        chroma = np.array([(blue - luma) / (2 - 2 * of_blue), (red - luma) / (2 - 2 * of_red)])
        is_full = self.color_range == FULL_RANGE
        black, luma_span, chroma_span = (0, 255, 255) if is_full else (16, 219, 224)
        return np.c_[np.vstack([luma_span * luma, chroma_span * chroma]) / 255, (black, 128, 128)]


@dataclass(frozen=True, slots=True)
class Canvas:
    """One array of grey or colour pixels; or, with `colour`, a frame's Y, Cb and Cr planes in
    4:2:0 and 8 or 10 bits. Drawing on those spares two conversions and keeps the colours exact."""

    planes: Sequence[np.ndarray]
    colour: VideoColour | None = None
    light: str = ""  # an HDR frame's mastering display and light levels, as x264's parameters

    @classmethod
    def of(cls, pixels: Pixels) -> "Canvas":
        """An RGB copy."""
        return cls([np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels.copy()])

    def layers(self) -> Iterator[tuple[np.ndarray, float]]:
        """Each plane, and its size in parts of the picture's."""
        return zip(self.planes, (1.0, 0.5, 0.5), strict=False)

    def levels(self, rgb: Sequence[int]) -> list[Sequence[float]]:
        """The colour, as each plane holds it."""
        if not self.colour:
            return [rgb]
        values = (self.colour.from_rgb() @ (*rgb, 1)).tolist()
        return [(value * (1 if self.planes[0].itemsize == 1 else 4),) for value in values]
