"""FPGA by autograd, on small pictures about each face."""

import cmath
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from facepyramid.fpga import Likelihood, MarkovPrior, ascend
from facepyramid.inference.detection.detections import Detections
from facepyramid.inference.detection.patches import cut_patches
from facepyramid.inference.runtime.model import PatchShape
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

_PATCHES_WIDE, _BATCH = 2, 256
# A window is cut askew. Were every sample of a start to fall on a pixel, each move would blur the
# patch, and the gradient there would be that of the blur.
_ASKEW = cmath.rect(1, 0.3)


class Windows:
    """Each is centred on one of `starts`, and cut at the resolution of a likelihood's patch.

    Attributes:
        pixels: (N, H, W) grey levels, or (N, H, W, 3) for a likelihood with 3 `channels`.
        starts: (N, 4) the starts, as poses in the windows.
    """

    def __init__(
        self, picture: Picture, starts: Sequence[Pose], likelihood: Likelihood, device: str
    ) -> None:
        size, span = _PATCHES_WIDE * likelihood.size, _PATCHES_WIDE * likelihood.span
        shape = PatchShape(size, span, getattr(likelihood, "channels", 1) == 3)
        self._frames, self._device = starts, device
        self._middle = Pose((size - 1) * (0.5 + 0.5j), size / span * _ASKEW)
        askew = [Pose(centre, axis / _ASKEW) for centre, axis in starts]
        self.pixels = self._tensor(cut_patches(picture, askew, shape))
        self.starts = self._tensor([self._middle.parameters] * len(starts))

    def prior(self, sigma: np.ndarray | None) -> MarkovPrior | None:
        """Eq. 7 about the starts."""
        return None if sigma is None else MarkovPrior(self.starts, self._tensor(sigma))

    def in_picture(self, poses: Tensor) -> list[Pose]:
        """(N, 4) poses, one in each window."""
        return [
            frame.moved(self._middle.offset_to(Pose.of(*pose)))
            for frame, pose in zip(self._frames, poses.tolist(), strict=True)
        ]

    def _tensor(self, values: object) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)


def in_batches(
    work: Callable[[Picture, Detections], Detections],
    pictures: Sequence[Picture],
    starts: Detections,
) -> Detections:
    """Give `work` the starts of one picture at a time, and no more than fit in memory."""
    parts = []
    for (number, _), rows in groupby(
        range(len(starts)), lambda n: (starts.picture[n], n // _BATCH)
    ):
        parts.append(work(pictures[number], starts[np.fromiter(rows, int)]))
        parts[-1].picture[:] = number
    return Detections.joined(parts)


class AutogradAscent:
    """Climbs any likelihood. Starts that have a `sigma` are the centres of Markov priors."""

    def __init__(self, likelihood: Likelihood, device: str) -> None:
        self._likelihood, self._device = likelihood, device

    def __call__(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        return in_batches(self._climb, pictures, starts)

    def _climb(self, picture: Picture, starts: Detections) -> Detections:
        windows = Windows(picture, starts.poses, self._likelihood, self._device)
        ends = ascend(self._likelihood, windows.pixels, windows.starts, windows.prior(starts.sigma))
        return Detections.at(windows.in_picture(ends))
