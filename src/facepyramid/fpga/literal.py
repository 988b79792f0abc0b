"""Section 2.6 as it is written, to score beside `Tracker`.

That one predicts with a Kalman filter, weighs the face against a non-face class, and lets its
product fade. Here the prior is about the last pose, the factor is the likelihood itself, and the
product runs over all of a face's frames.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from facepyramid.fpga.coarse_to_fine import Gaussians
from facepyramid.fpga.prior import MarkovPrior
from facepyramid.fpga.warping import offsets_to

_SCAN_EVERY = 10  # frames: step 6
_STEPS = 0, 15  # as in Fig. 1
_SAME_FACE = 1.0  # eye distances between two centres


class Listed(NamedTuple):
    pose: Tensor  # (4,)
    log_ratio: float  # ln of step 5's product over thⁿ


class LiteralFaceList:
    """The threshold th is the density at the fine Gaussian's θ, which is a bound on -2 ln p.

    Args:
        sigma: of eq. 7.
    """

    def __init__(self, gaussians: Gaussians, sigma: float) -> None:
        self._gaussians, self._sigma = gaussians, sigma
        self._faces: dict[int, Listed] = {}
        self._frames = self._next_id = 0

    def update(self, grey: Tensor, scan: Callable[[], Tensor]) -> dict[int, Listed]:
        """The list, by id, after an (H, W) frame. `scan` gives its (N, 4) poses by Liu's method."""
        if self._faces:  # step 4
            last = torch.stack([face.pose for face in self._faces.values()])
            factors = self._climb(grey, last, MarkovPrior(last, self._sigma))
            products = {
                id: Listed(now.pose, face.log_ratio + now.log_ratio)
                for (id, face), now in zip(self._faces.items(), factors, strict=True)
            }
            self._faces = {
                id: face for id, face in products.items() if face.log_ratio >= 0
            }  # step 5
        if self._frames % _SCAN_EVERY == 0 and len(starts := scan()):  # steps 1 to 3, and 6
            for face in self._climb(grey, starts):
                if face.log_ratio >= 0 and not self._is_listed(face.pose):
                    self._faces[self._next_id] = face
                    self._next_id += 1
        self._frames += 1
        return dict(self._faces)

    def _climb(
        self, grey: Tensor, starts: Tensor, prior: MarkovPrior | None = None
    ) -> list[Listed]:
        """Each with this one frame's factor."""
        poses, values = self._gaussians.climb(grey, starts, prior, _STEPS)
        return list(map(Listed, poses[-1], (values[-1] + self._gaussians.fine.theta / 2).tolist()))

    def _is_listed(self, pose: Tensor) -> bool:
        shifts = (offsets_to(each.pose[None], pose[None])[0, 2:] for each in self._faces.values())
        return any(shift.norm() < _SAME_FACE for shift in shifts)
