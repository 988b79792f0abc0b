"""Training the learned likelihood and the eye refiner."""

from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facepyramid.data.augment.views import Views
from facepyramid.data.datasets.examples import Batch, as_xy
from facepyramid.data.datasets.patches import EyePatches, FacePatches
from facepyramid.fpga import Likelihood, outputs, trace_ascent, warp
from facepyramid.pose import MEAN_FACE
from facepyramid.pyramid.blobs import gaussian_blobs
from facepyramid.training.modules.hard_negatives import HardNegatives
from facepyramid.training.modules.part import Metrics, Part
from facepyramid.training.tensorboard.drawings import Cases

_CLIMBED = 8


class LikelihoodTraining(Part):
    """Each step also replays `replayed` of the last `remembered` false faces."""

    examples: FacePatches
    input_name = "patches"

    def __init__(self, replayed: int, remembered: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.replayed, self.hard_negatives = replayed, HardNegatives(remembered)

    def measure(self, batch: Batch) -> Metrics:
        output = self._mine(batch) if self.training else self.network(batch["patches"])
        faces, precision = output[: len(batch["precision"])], batch["precision"]
        logits = output[:, outputs.FACE_LOGIT]
        is_face = torch.arange(len(output), device=output.device) < len(faces)
        detection = functional.binary_cross_entropy_with_logits(logits, is_face.float())

        pose_error = faces[:, outputs.MISALIGNMENT] - batch["misalignment"]
        labelled = ~batch["landmarks"][..., 0].isnan()
        points = faces[:, outputs.LANDMARKS].unflatten(1, (5, 2))
        point_error = (points - batch["landmarks"].nan_to_num()).norm(dim=2) * labelled
        # The last step sets the result, and it starts nearly aligned.
        weight = precision / (0.5 + 2 * batch["misalignment"].norm(dim=1))
        location = (weight * (pose_error.abs().mean(1) + point_error.mean(1))).mean()
        spread = _spread_loss(pose_error, faces[:, outputs.LOG_SIGMA])
        return {
            "loss": detection + 3 * location + 0.02 * spread,
            "detection": detection,
            "missed": (logits[is_face] < 0).float().mean(),
            "false": (logits[~is_face] > 0).float().mean(),
            "pose_error": pose_error.abs().mean(),
            "eye_error": point_error[:, :2].mean(),
        }

    def cases(self, batch: Batch) -> Cases:
        patches = batch["patches"][: len(batch["landmarks"])]
        found = self.network(patches)[:, outputs.LANDMARKS].unflatten(1, (5, 2))
        mean_face = as_xy(MEAN_FACE).to(found)
        return _marked(
            patches, self.examples.span, batch["landmarks"] + mean_face, found + mean_face
        )

    def trajectories(self, batch: Batch) -> Tensor:
        likelihood, patches = cast(Likelihood, self.network), batch["patches"][:_CLIMBED].float()
        size, span = likelihood.size, likelihood.span
        middle = patches.new_tensor([size / span, 0, (size - 1) / 2, (size - 1) / 2])
        steps = trace_ascent(likelihood, patches, middle.expand(len(patches), 4)).poses
        return torch.stack([warp(patches, poses, size, span) for poses in steps], 1)

    def _mine(self, batch: Batch) -> Tensor:
        """The outputs for the batch and for replayed false faces, whose hard ones are kept."""
        rng = np.random.default_rng([self.examples.seed, self.batch_number(self.global_step), 1])
        frames = batch["faceless_frames"].cpu().numpy()
        faceless, patches = (
            Views(batch["faceless_pictures"].cpu().numpy(), *frames.T),
            batch["patches"],
        )
        if replayed := self.hard_negatives.draw(rng, self.replayed):
            faceless += replayed
            patches = torch.cat([patches, self.examples.render(rng, replayed).to(patches.device)])
        output = self.network(patches)
        last = output[-len(faceless) :]
        logits, misalignment = last[:, outputs.FACE_LOGIT], last[:, outputs.MISALIGNMENT]
        self.hard_negatives.offer(faceless, logits, misalignment, self.examples.corpus)
        return output

    def memory(self) -> dict[str, Any]:
        return {"hard_negatives": self.hard_negatives.state_dict()}

    def recall(self, memory: dict[str, Any]) -> None:
        self.hard_negatives.load_state_dict(memory["hard_negatives"])


class EyeTraining(Part):
    examples: EyePatches
    input_name = "patches"

    def measure(self, batch: Batch) -> Metrics:
        distance = (self.network(batch["patches"]) - batch["pupil"]).norm(dim=1)
        return {
            "loss": 10 * (batch["precision"] * distance).mean(),
            "error": distance.mean(),
            "within_0.025": (distance <= 0.025).float().mean(),
        }

    def cases(self, batch: Batch) -> Cases:
        found = self.network(batch["patches"])[:, None]
        return _marked(batch["patches"], self.examples.span, batch["pupil"][:, None], found)


def _marked(patches: Tensor, span: float, labelled: Tensor, found: Tensor) -> Cases:
    """For (N, k, 2) points, in eye distances from the patches' middles; labels may be NaN."""
    size = patches.shape[1]
    marks = (
        gaussian_blobs(points * size / span + (size - 1) / 2, size, size, 1, 0.7)
        .nan_to_num()
        .amax(1)
        for points in (labelled, found)
    )
    return Cases((found - labelled).norm(dim=2).nanmean(1), patches.float(), *marks)


def _spread_loss(error: Tensor, log_sigma: Tensor) -> Tensor:
    """Fits sigma to the (N, k) errors. Laplace's form, so that a wrong label cannot dominate."""
    size = error.detach().square().mean(1).sqrt()
    return (size * (-log_sigma).exp() + log_sigma).mean()
