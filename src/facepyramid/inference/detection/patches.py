"""Patches for the networks. They equal `facepyramid.fpga.warp`'s, but do not alias."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from facepyramid.inference.runtime.engine import Engine, Outputs
from facepyramid.inference.runtime.model import Model, PatchShape
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Points, Pose


def blank_patches(count: int, height: int, width: int, colour: bool) -> Pixels:
    return np.empty((count, height, width, 3) if colour else (count, height, width), np.uint8)


def cut_patches(picture: Picture, poses: Sequence[Pose], shape: PatchShape) -> Pixels:
    """An upright patch at each pose."""
    patches = blank_patches(len(poses), shape.size, shape.size, shape.colour)
    for (centre, axis), patch in zip(poses, patches, strict=True):
        step = axis * (shape.span / shape.size)
        picture.sample(centre, step, 1j * step, patch)
    return patches


class PatchReader:
    """One patch network, shown any number of places in a batch of pictures."""

    def __init__(self, engine: Engine, model: Model, part: str) -> None:
        self._engine, self._part, self._shape = engine, part, model.patch_shape(part)

    def __call__(
        self,
        pictures: Sequence[Picture],
        which: np.ndarray,
        centres: Points,
        axes: Points,
        handedness: np.ndarray | int | None = None,
    ) -> Outputs:
        """`which` picture each is in must not fall. A `handedness` of -1 mirrors a patch."""
        size, span, colour = self._shape
        steps = axes * (span / size)
        frames = centres, steps if handedness is None else steps * handedness, steps * 1j
        batches, at_once = [], self._engine.patches_at_once
        for first in range(0, len(centres), at_once):
            end = min(first + at_once, len(centres))
            patches = blank_patches(end - first, size, size, colour)
            cuts = (np.diff(which[first:end]).nonzero()[0] + first + 1) if pictures[1:] else ()
            for a, b in pairwise((first, *cuts, end)):
                out = patches[a - first : b - first]
                pictures[which[a]].sample_many(frames[0][a:b], frames[1][a:b], frames[2][a:b], out)
            batches.append(self._engine.run(self._part, patches))
        if len(batches) == 1:
            return batches[0]
        return {name: np.concatenate([each[name] for each in batches]) for name in batches[0]}
