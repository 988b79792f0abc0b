"""FPGA on a picture's candidate faces, and then the eye refiner."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from facepyramid.fpga import outputs
from facepyramid.fpga.gauss_newton import Expectation, gauss_newton_step
from facepyramid.inference.looks import Looks
from facepyramid.inference.patches import cut_patches
from facepyramid.inference.runtime.engine import Engine
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import MEAN_FACE, Pose

Priors = Sequence[Expectation | None]
Ascent = Callable[[Picture, Sequence[Pose], Priors], list[Pose]]

_MAX_STEPS = 3
# A step shorter than this many eye distances is the last: another would change little.
_CONVERGED = 0.12
_HOPELESS_LOGIT = -4.5
_DOUBTFUL = (-2.0, 8.0)  # logits
# Patches a call. It bounds the memory, and keeps the activations in the cache.
_BATCH = 64
_MEAN_FACE = MEAN_FACE.tolist()


class Estimate(NamedTuple):
    """What FPGA made of one candidate."""

    logit: float  # of the probability that it is a face
    pose: Pose
    points: list[complex]  # the five landmarks, in the picture
    looks: Looks | None = None

    @classmethod
    def of_mean_face(cls, logit: float, pose: Pose) -> "Estimate":
        """For a model that locates no landmarks of its own."""
        return cls(logit, pose, [pose.place(point) for point in _MEAN_FACE])


class Aligner:
    """With an `ascent`, that moves the poses and the likelihood is read once where they end.
    Without, Gauss-Newton steps move them."""

    def __init__(self, engine: Engine, model: Model, ascent: Ascent | None = None) -> None:
        self._engine, self._ascent = engine, ascent
        face, eye = (model.parts[part]["network"] for part in ("likelihood", "eyes"))
        self._face_patch, self._eye_patch = (face["size"], face["span"]), (eye["size"], eye["span"])

    def align(
        self, picture: Picture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        """One estimate for each start."""
        priors = priors or [None] * len(starts)
        estimates = []
        for n in range(0, len(starts), _BATCH):
            estimates += self._align(picture, list(starts[n : n + _BATCH]), priors[n : n + _BATCH])
        return estimates

    def _align(self, picture: Picture, poses: list[Pose], priors: Priors) -> list[Estimate]:
        if self._ascent:
            poses = self._ascent(picture, poses, priors)
        readings: dict[int, tuple[Looks, list[float]]] = {}
        climbing = list(range(len(poses)))
        for _ in range(1 if self._ascent else _MAX_STEPS):
            patches = cut_patches(picture, [poses[n] for n in climbing], *self._face_patch)
            rows = self._engine.run("likelihood", patches)[0].tolist()
            unfinished = []
            for n, patch, row in zip(climbing, patches, rows, strict=True):
                readings[n] = Looks(patch, poses[n], self._face_patch[1]), row
                z = row[outputs.MISALIGNMENT]
                if not self._ascent:
                    sigma = math.exp(row[outputs.LOG_SIGMA])
                    poses[n] = gauss_newton_step(poses[n], z, sigma, priors[n])
                if math.hypot(*z) > _CONVERGED and row[outputs.FACE_LOGIT] > _HOPELESS_LOGIT:
                    unfinished.append(n)
            if not (climbing := unfinished):
                break
        return [_estimate(pose, *readings[n]) for n, pose in enumerate(poses)]

    def reconsider(self, picture: Picture, estimate: Estimate) -> Estimate:
        """Average a doubtful estimate's logit with its mirror image's. Ascent finds the pose at
        which the network errs most on a non-face, and the mirror image rarely shares the error."""
        if not _DOUBTFUL[0] < estimate.logit < _DOUBTFUL[1]:
            return estimate
        mirrored = cut_patches(picture, [estimate.pose], *self._face_patch)[..., ::-1].copy()
        logit = self._engine.run("likelihood", mirrored)[0].item(outputs.FACE_LOGIT)
        return estimate._replace(logit=(estimate.logit + logit) / 2)

    def refine_eyes(self, picture: Picture, estimates: Sequence[Estimate]) -> None:
        """Place each estimate's eyes precisely."""
        size, span = self._eye_patch
        for first in range(0, len(estimates), _BATCH):
            batch = estimates[first : first + _BATCH]
            patches = np.empty((2 * len(batch), size, size), np.uint8)
            for n, (_, pose, points, _) in enumerate(batch):
                step = pose.axis * (span / size)
                picture.sample(points[0], step, 1j * step, patches[2 * n])
                picture.sample(points[1], -step, 1j * step, patches[2 * n + 1])
            pupils = self._engine.run("eyes", patches)[0].tolist()
            for n, (_, pose, points, _) in enumerate(batch):
                points[0] += pose.axis * complex(*pupils[2 * n])
                points[1] -= pose.axis * complex(*pupils[2 * n + 1]).conjugate()


def _estimate(pose: Pose, looks: Looks, row: list[float]) -> Estimate:
    xy, (centre, axis) = row[outputs.LANDMARKS], looks.pose
    points = [
        centre + axis * (mean + complex(x, y))
        for mean, x, y in zip(_MEAN_FACE, xy[::2], xy[1::2], strict=True)
    ]
    return Estimate(row[outputs.FACE_LOGIT], pose, points, looks)
