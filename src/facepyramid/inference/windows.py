"""Small pictures about each face, on which autograd can move a pose."""

import cmath
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from facepyramid.fpga import Likelihood, MarkovPrior
from facepyramid.fpga.gauss_newton import Expectation
from facepyramid.inference.alignment import Priors
from facepyramid.inference.patches import cut_patches
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

_PATCHES_WIDE = 2
# A window is cut askew. Were every sample of a start to fall on a pixel, each move would blur the
# patch, and the gradient there would be that of the blur.
_ASKEW = cmath.rect(1, 0.3)


class Windows:
    """Each is centred on one of `starts`, and cut at the resolution of a likelihood's patch.

    Attributes:
        pixels: (N, H, W) grey levels.
        starts: (N, 4) the starts, as poses in the windows.
    """

    def __init__(
        self, picture: Picture, starts: Sequence[Pose], likelihood: Likelihood, device: str
    ) -> None:
        size, span = _PATCHES_WIDE * likelihood.size, _PATCHES_WIDE * likelihood.span
        self._frames, self._device = starts, device
        self._middle = Pose((size - 1) * (0.5 + 0.5j), size / span * _ASKEW)
        askew = [Pose(centre, axis / _ASKEW) for centre, axis in starts]
        self.pixels = self._tensor(cut_patches(picture, askew, size, span))
        self.starts = self._tensor([self._middle.parameters] * len(starts))

    def prior(self, priors: Priors | None) -> MarkovPrior | None:
        if not priors or not any(priors):
            return None
        # An infinitely wide prior is no prior.
        pairs = [
            (a, b or Expectation(a, np.inf)) for a, b in zip(self._frames, priors, strict=True)
        ]
        previous = [self._middle.moved(a.offset_to(b.pose)).parameters for a, b in pairs]
        return MarkovPrior(self._tensor(previous), self._tensor([b.sigma for _, b in pairs]))

    def in_picture(self, poses: Tensor) -> list[Pose]:
        """(N, 4) poses, one in each window."""
        return [
            frame.moved(self._middle.offset_to(Pose.of(*pose)))
            for frame, pose in zip(self._frames, poses.tolist(), strict=True)
        ]

    def _tensor(self, values: object) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)
