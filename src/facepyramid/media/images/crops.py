"""Aligned crops for face recognisers."""

from collections.abc import Sequence

import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.images.pictures import PictureSource, read_pixels
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import fit_poses

# Where ArcFace (Deng et al., 2019) puts the five landmarks in a crop of 112x112 pixels.
_ARCFACE_SIZE, _PADDED_SIZE = 112, 128
ARCFACE_LANDMARKS = np.array(
    [
        38.2946 + 51.6963j,
        73.5318 + 51.5014j,
        56.0252 + 71.7366j,
        41.5493 + 92.3655j,
        70.7299 + 92.2041j,
    ]
)


def aligned_crop(
    image: PictureSource, points: Sequence[complex], size: int, margin: float = 0
) -> Pixels:
    """`margin` widens the view on each side, in parts of the template's width."""
    if size < 1:
        raise InputError(f"size must be at least 1, not {size}")
    if not 0 <= margin < np.inf:
        raise InputError(f"margin must be a number of at least 0, not {margin}")
    pixels = read_pixels(image)
    template = (_template(size) - (size - 1) * (0.5 + 0.5j)) / (1 + 2 * margin)
    # Fitted from the picture to the crop, as the recognisers' own preprocessing does.
    origin, zoom = map(complex, fit_poses(template, np.array(points)))
    crop = np.empty((size, size, *pixels.shape[2:]), np.uint8)
    Picture(pixels).sample(-origin / zoom, 1 / zoom, 1j / zoom, crop)
    return crop


def _template(size: int) -> np.ndarray:
    """InsightFace reaches multiples of 128 by padding the 112 at the sides and below."""
    if size % _ARCFACE_SIZE and not size % _PADDED_SIZE:
        return (ARCFACE_LANDMARKS + (_PADDED_SIZE - _ARCFACE_SIZE) / 2) * size / _PADDED_SIZE
    return ARCFACE_LANDMARKS * size / _ARCFACE_SIZE
