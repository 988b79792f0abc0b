"""Verma's baseline: Condensation over position and scale, on Liu's face probability."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from facepyramid.fpga.condensation import condense
from facepyramid.fpga.warping import moved, offsets_to
from facepyramid.inference.detection.detections import Detection, Detections
from facepyramid.inference.methods.liu import LiuMethod, ScanningStream
from facepyramid.inference.tracking.stream import Stream
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

_SAMPLES = 200


class _Cloud(NamedTuple):
    pose: Pose  # the samples' mean
    logit: float  # there
    offsets: Tensor  # of the samples, from it
    weights: Tensor


class VermaMethod(LiuMethod):
    def stream(self) -> Stream:
        return _VermaStream(self)


class _VermaStream(ScanningStream):
    def __init__(self, method: VermaMethod) -> None:
        super().__init__(method)
        self._clouds: dict[int, _Cloud] = {}
        self._seed = 0

    def follow(
        self, frame: Picture, expected: Sequence[Detection], ids: Sequence[int]
    ) -> list[Detection]:
        """A cloud that lay on a face is carried on. Any other track starts a new one."""
        self._seed += 1
        random = torch.Generator().manual_seed(self._seed)
        fresh = torch.zeros(_SAMPLES, 4), torch.full((_SAMPLES,), 1 / _SAMPLES)
        clouds = [
            self._condensed(frame, self._clouds.get(id) or _Cloud(each.pose, 0.0, *fresh), random)
            for id, each in zip(ids, expected, strict=True)
        ]
        self._clouds = {id: cloud for id, cloud in zip(ids, clouds, strict=True) if cloud.logit > 0}
        found = Detections.at([cloud.pose for cloud in clouds], [cloud.logit for cloud in clouds])
        return list(found.with_mean_face())

    def _condensed(self, frame: Picture, cloud: _Cloud, random: torch.Generator) -> _Cloud:
        window, detector = (
            self._method.windows(frame, [cloud.pose]),
            self._method.gaussians.detector,
        )

        def logits(poses: Tensor) -> Tensor:
            return detector.logits_at(window.pixels, poses.to(window.starts)).cpu()

        samples = moved(window.starts.cpu().expand_as(cloud.offsets), cloud.offsets)
        samples, weights = condense(samples, cloud.weights, logits, random)
        mean = (weights @ samples)[None]
        offsets = offsets_to(mean.expand_as(samples), samples)
        return _Cloud(window.in_picture(mean)[0], logits(mean).item(), offsets, weights)
