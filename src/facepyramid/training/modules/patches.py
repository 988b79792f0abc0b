"""Training the learned likelihood and the eye refiner."""

from typing import Any, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facepyramid.data.datasets.examples import Batch, as_xy
from facepyramid.data.datasets.patches import EyePatches, FacePatches
from facepyramid.fpga import Likelihood, trace_ascent, warp
from facepyramid.pose import MEAN_FACE
from facepyramid.pyramid import Proposer
from facepyramid.pyramid.blobs import gaussian_blobs
from facepyramid.training.modules.hard_examples import HardExamples
from facepyramid.training.modules.losses import HEAD_LOSSES, head_errors, spread_loss
from facepyramid.training.modules.mining import mine_proposals
from facepyramid.training.modules.part import Metrics, Part
from facepyramid.training.resuming import trained_network
from facepyramid.training.tensorboard.drawings import Cases, grey

Outputs = dict[str, Tensor]

_CLIMBED = 8
_SPREAD_WEIGHT = 0.05
_VAL_SEARCHED = 0.01  # of the training examples' `searched`


class LikelihoodTraining(Part):
    """Each step also replays `replayed` of the last `remembered` patches that were misjudged.

    With a `proposer` (a run, checkpoint or model), many patches are cut where it proposes faces
    in `searched` megapixels of the corpus. `detection` is the weight of the face decision.
    """

    examples: FacePatches
    val_examples: FacePatches
    input_name = "patches"

    def __init__(
        self,
        replayed: int,
        remembered: int,
        proposer: str | None = None,
        searched: float = 0,
        detection: float = 1,
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        self.replayed, self.hard_examples = replayed, HardExamples(remembered)
        self.detection, self._searched = detection, searched
        # In a list, so that it is no part of this module's weights.
        self._proposers = [trained_network("proposer", proposer)] if proposer else []

    def setup(self, stage: str) -> None:
        super().setup(stage)
        while self._proposers:
            proposer = cast(Proposer, self._proposers.pop())
            for examples, share in ((self.examples, 1), (self.val_examples, _VAL_SEARCHED)):
                examples.proposals = mine_proposals(proposer, examples, share * self._searched)

    def shared_step(self, batch: Batch) -> Metrics:
        batch, output = (
            self._replay(batch) if self.training else (batch, self.network(batch["patches"]))
        )
        logits, face = output["face_logit"][:, 0], batch["face"]
        detection = functional.binary_cross_entropy_with_logits(
            logits, face.nan_to_num().to(logits.dtype), (~face.isnan()).to(logits.dtype)
        )
        z = batch["misalignment"]
        # The last step sets the result, and it starts nearly aligned.
        weight = 1 / (0.5 + 2 * z.nan_to_num().norm(dim=1))
        metrics = _head_metrics(output, batch, "misalignment", weight)
        return metrics | {
            "loss": metrics["loss"] + self.detection * detection,
            "detection": detection,
            "missed": _mean(logits < 0, face > 0.9),
            "false": _mean(logits > 0, face < 0.1),
        }

    def cases(self, batch: Batch) -> Cases | None:
        is_labelled = ~batch["landmarks"][:, 0].isnan()
        patches, labelled = batch["patches"][is_labelled], batch["landmarks"][is_labelled]
        if not len(patches) or (found := self.network(patches).get("landmarks")) is None:
            return None
        points = (each.view(-1, 5, 2) + as_xy(MEAN_FACE).to(found) for each in (labelled, found))
        return _marked(patches, self.examples.span, *points)

    def trajectories(self, batch: Batch) -> Tensor:
        likelihood, patches = cast(Likelihood, self.network), batch["patches"][:_CLIMBED].float()
        size, span = likelihood.size, likelihood.span
        middle = patches.new_tensor([size / span, 0, (size - 1) / 2, (size - 1) / 2])
        steps = trace_ascent(likelihood, patches, middle.expand(len(patches), 4)).poses
        return torch.stack([warp(grey(patches), poses, size, span) for poses in steps], 1)

    def _replay(self, batch: Batch) -> tuple[Batch, Outputs]:
        """The batch with replayed patches, and its outputs. The misjudged ones are kept."""
        rng = np.random.default_rng([self.examples.seed, self.batch_number(self.global_step), 1])
        fresh = len(batch["face"])
        if replayed := self.hard_examples.draw(rng, self.replayed):
            more = self.examples.render(rng, replayed)
            batch = {k: torch.cat([v, more[k].to(v, non_blocking=True)]) for k, v in batch.items()}
        output = self.network(batch["patches"])
        self.hard_examples.offer(rng, batch, output, fresh, self.examples.corpus)
        return batch, output

    def memory(self) -> dict[str, Any]:
        return {"hard_negatives": self.hard_examples.state_dict()}

    def recall(self, memory: dict[str, Any]) -> None:
        self.hard_examples.load_state_dict(memory["hard_negatives"])


class EyeTraining(Part):
    examples: EyePatches
    input_name = "patches"

    def shared_step(self, batch: Batch) -> Metrics:
        output = self.network(batch["patches"])
        distance = (output["pupil"] - batch["pupil"]).norm(dim=1)
        metrics = _head_metrics(output, batch, "pupil", torch.ones_like(distance))
        metrics["error"] = metrics.pop("pupil_error")
        return metrics | {"within_0.025": (distance <= 0.025).float().mean()}

    def cases(self, batch: Batch) -> Cases:
        found = self.network(batch["patches"])["pupil"][:, None]
        return _marked(batch["patches"], self.examples.span, batch["pupil"][:, None], found)


def _head_metrics(output: Outputs, batch: Batch, main: str, weight: Tensor) -> Metrics:
    """Each head's mean error, and their `loss`. `log_sigma` is fitted to the `main` head's."""
    is_located = ~batch[main][:, 0].isnan()
    metrics, losses = {}, []
    for name in filter(HEAD_LOSSES.__contains__, output):
        errors, is_known = head_errors(name, output[name], batch[name])
        own = weight * batch["precision"] if HEAD_LOSSES[name].is_point else weight
        losses.append(HEAD_LOSSES[name].weight * own * errors.mean(1))
        metrics[f"{name}_error"] = _mean(errors, is_known)
    if "log_sigma" in output:
        size = (output[main] - batch[main]).detach().square().nanmean(1).sqrt().nan_to_num()
        losses.append(_SPREAD_WEIGHT * spread_loss(size, output["log_sigma"][:, 0].clamp(-8, 2)))
    return metrics | {"loss": _mean(torch.stack(losses).sum(0), is_located)}


def _mean(values: Tensor, among: Tensor) -> Tensor:
    return (values * among).sum() / among.sum().clamp(min=1)


def _marked(patches: Tensor, span: float, labelled: Tensor, found: Tensor) -> Cases:
    """For (N, k, 2) points, in eye distances from the patches' middles; labels may be NaN."""
    size = patches.shape[1]
    marks = (
        gaussian_blobs(points * size / span + (size - 1) / 2, size, size, 1, 0.7)
        .nan_to_num()
        .amax(1)
        for points in (labelled, found)
    )
    return Cases((found - labelled).norm(dim=2).nanmean(1), grey(patches), *marks)
