"""Patches for the networks. They equal `facepyramid.fpga.warp`'s, but do not alias."""

from collections.abc import Sequence

import numpy as np

from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose


def cut_patches(picture: Picture, poses: Sequence[Pose], size: int, span: float) -> Pixels:
    """(N, size, size), each `span` eye distances wide."""
    patches = np.empty((len(poses), size, size), np.uint8)
    for n, (centre, axis) in enumerate(poses):
        step = axis * (span / size)
        picture.sample(centre, step, 1j * step, patches[n])
    return patches
