"""Fitting the Gaussians. There is no gradient: each step adds examples to running sums."""

from typing import Any

import torch
from torch import Tensor, nn

from facepyramid.data.datasets.examples import Batch
from facepyramid.data.datasets.windows import FacesAndScenes
from facepyramid.errors import InputError
from facepyramid.fpga.coarse_to_fine import SCAN_STRIDE, STEPS_FROM_SCAN, Gaussians
from facepyramid.fpga.gaussian import PASSING_LOGIT, BayesClassifier, Gaussian, Moments
from facepyramid.fpga.warping import warp
from facepyramid.training.modules.part import Metrics, Part

# The windows nearest to the face class score high in δ_nonface - this x δ_face.
_NEARNESS = 1.1
_TYPICAL_LOGIT = 5.0
_CLASSIFIERS = "detector", "fine"


class GaussianFitting(Part):
    """The non-face classes start from any windows. All are fitted anew every `refit_steps`, and
    from then on take the `mined` windows of each batch that lie closest to the face class. The
    fine one takes them after FPGA.

    Each validation sets θ and τ so that the most faces pass while a share `false_rate` of the
    faceless windows does.
    """

    network: Gaussians
    examples: FacesAndScenes

    def __init__(self, mined: int, refit_steps: int, false_rate: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        if self.loop.steps % self.loop.steps_per_epoch:
            raise InputError("steps must be a multiple of steps_per_epoch: validation ends the fit")
        self.mined, self.false_rate, self.automatic_optimization = mined, false_rate, False
        self.refit_steps = refit_steps
        self._classes = [each for each in self.network.modules() if isinstance(each, Gaussian)]
        lengths = [each.projection.shape[1] for each in self._classes]
        self.moments = nn.ModuleList(map(Moments, lengths))
        self._validated: list[Metrics] = []

    def try_out(self, batch: Batch) -> list[str]:
        """There is nothing to measure with before the first fit."""
        return [f"{name}_found" for name in _CLASSIFIERS]

    def setup(self, stage: str) -> None:
        if self.trainer.world_size > 1:
            raise InputError("trainer.devices: the Gaussians are fitted in one process")
        super().setup(stage)

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD([torch.zeros(())], lr=0)  # Lightning counts an optimiser's steps.

    def learn_from(self, batch: Batch) -> Any:
        network, faces, scenes = self.network, batch["faces"].float(), batch["scenes"].float()
        aligned = batch["poses"]
        self._add(network.detector, "face", faces, self._middle(faces))
        self._add(network.coarse, "face", faces, aligned)
        self._add(network.fine, "face", faces, aligned)
        if self.global_step < self.refit_steps:
            for classifier in (network.detector, network.fine):
                self._add(classifier, "nonface", scenes, self._middle(scenes))
        else:
            scenes, poses = self._nearest(scenes, network.detector.scan(scenes, SCAN_STRIDE))
            self._add(network.detector, "nonface", scenes, poses)
            self._add(network.fine, "nonface", scenes, self._climbed(scenes, poses))
        self.optimizers().step()  # type: ignore[union-attr]
        if (
            self.global_step % self.refit_steps == 0
            or self.global_step % self.loop.steps_per_epoch == 0
        ):
            for gaussian, moments in zip(self._classes, self.moments, strict=True):
                gaussian.fit(moments)  # type: ignore[arg-type]

    def shared_step(self, batch: Batch) -> Metrics:
        """The distances of faces and of faceless windows, before and after FPGA."""
        detector, fine = self.network.detector, self.network.fine
        faces, scenes = batch["faces"].float(), batch["scenes"].float()
        starts, scanned = self._middle(faces), detector.scan(scenes, SCAN_STRIDE)
        scenes, nearest = self._nearest(scenes, scanned)
        return {
            "detector faces": detector.distances_at(faces, starts),
            "detector others": scanned.flatten(0, 2),
            "fine faces": fine.distances_at(faces, self._climbed(faces, starts)),
            "fine others": fine.distances_at(scenes, self._climbed(scenes, nearest)),
        }

    def trajectories(self, batch: Batch) -> Tensor:
        faces, fine = batch["faces"][:8].float(), self.network.fine
        climb = self.network.climb(faces, self._middle(faces), steps=STEPS_FROM_SCAN)
        return torch.stack([warp(faces, poses, fine.size, fine.span) for poses in climb.poses], 1)

    def validation_step(self, batch: Batch) -> None:
        self._validated.append(self.shared_step(batch))

    def on_validation_epoch_end(self) -> None:
        joined = {key: torch.cat([b[key] for b in self._validated]) for key in self._validated[0]}
        self._validated.clear()
        allowed = round(self.false_rate * len(joined["detector others"]))
        for name in _CLASSIFIERS:
            classes = joined[f"{name} faces"], joined[f"{name} others"]
            found = fit_thresholds(getattr(self.network, name), *classes, allowed)
            self.log(f"val/{name}_found", found)

    def _add(self, likelihood: Any, kind: str, pictures: Tensor, poses: Tensor) -> None:
        features = likelihood.features(warp(pictures, poses, likelihood.size, likelihood.span))
        self.moments[self._classes.index(getattr(likelihood, kind))].add(features)  # type: ignore[operator]

    def _middle(self, pictures: Tensor) -> Tensor:
        middle = (pictures.shape[1] - 1) / 2
        pose = pictures.new_tensor([self.examples.resolution, 0, middle, middle])
        return pose.expand(len(pictures), 4)

    def _nearest(self, scenes: Tensor, distances: Tensor) -> tuple[Tensor, Tensor]:
        nearness = distances[..., 1] - _NEARNESS * distances[..., 0]
        best = nearness.flatten().topk(self.mined).indices
        scene, row, column = torch.unravel_index(best, nearness.shape)
        scale, roll, x, y = self.network.detector.window_pose(row, column, SCAN_STRIDE)
        return scenes[scene], torch.stack(
            [torch.full_like(x, scale), torch.full_like(x, roll), x, y], 1
        )

    def _climbed(self, pictures: Tensor, poses: Tensor) -> Tensor:
        return self.network.climb(pictures, poses, steps=STEPS_FROM_SCAN).poses[-1]


def fit_thresholds(
    classifier: BayesClassifier, faces: Tensor, others: Tensor, allowed: int
) -> float:
    """Set θ, τ and the gain from (N, 2) distances, so that at most `allowed` of the `others`
    pass. Returns the share of the faces that do."""
    trials = []
    for theta in faces[:, 0].quantile(torch.linspace(0.9, 0.995, 8).to(faces)):
        near = others[others[:, 0] < theta]
        ratios = torch.cat([near, faces[faces.diff().argmin()].expand(allowed + 1, 2)]).diff()
        tau = ratios.flatten().topk(allowed + 1).values[-1]
        margins = (theta - faces[:, 0]).minimum(faces[:, 1] - faces[:, 0] - tau)
        trials.append(((margins > 0).float().mean().item(), theta, tau, margins))
    found, theta, tau, margins = max(trials, key=lambda trial: trial[0])
    classifier.theta.copy_(theta)
    classifier.tau.copy_(tau)
    if found:
        classifier.gain.copy_((_TYPICAL_LOGIT - PASSING_LOGIT) / margins[margins > 0].median())
    return found
