"""Verma's baseline: Condensation over position and scale, on Liu's face probability."""

from collections.abc import Sequence

import torch
from torch import Tensor

from facepyramid.fpga.condensation import condense
from facepyramid.fpga.warping import moved, offsets_to
from facepyramid.inference.alignment import Estimate
from facepyramid.inference.finders.liu import LiuFinder
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracks import Track
from facepyramid.inference.windows import Windows
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

_SAMPLES = 200
Cloud = tuple[Tensor, Tensor]  # the samples, as offsets from their mean pose, and their weights


class VermaFinder(LiuFinder):
    follows = True

    def __init__(self, options: Options, model: Model) -> None:
        super().__init__(options, model)
        self.reset()

    def reset(self) -> None:
        self._clouds: dict[Pose, Cloud] = {}
        self._seed = 0

    def follow(self, frame: Picture, tracks: Sequence[Track]) -> list[Estimate]:
        """A track that stands where a cloud left it carries that cloud on. Any other was found
        by a scan or is hidden, and starts a new one."""
        self._seed += 1
        random = torch.Generator().manual_seed(self._seed)
        followed = [self._follow(frame, track.pose, random) for track in tracks]
        self._clouds = {estimate.pose: cloud for estimate, cloud in followed}
        return [estimate for estimate, _ in followed]

    def _follow(
        self, frame: Picture, pose: Pose, random: torch.Generator
    ) -> tuple[Estimate, Cloud]:
        fresh = torch.zeros(_SAMPLES, 4), torch.full((_SAMPLES,), 1 / _SAMPLES)
        offsets, weights = self._clouds.get(pose, fresh)
        window = Windows(frame, [pose], self.gaussians.detector, self.options.device)

        def logits(poses: Tensor) -> Tensor:
            return self.gaussians.detector.logits_at(window.pixels, poses.to(window.starts)).cpu()

        samples = moved(window.starts.cpu().expand_as(offsets), offsets)
        samples, weights = condense(samples, weights, logits, random)
        mean = (weights @ samples)[None]
        estimate = Estimate.of_mean_face(logits(mean).item(), *window.in_picture(mean))
        return estimate, (offsets_to(mean.expand_as(samples), samples), weights)
