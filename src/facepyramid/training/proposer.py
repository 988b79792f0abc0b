"""Training the pyramid by backpropagation through time (Behnke, section 3.2)."""

from typing import Any

import torch
from torch import Tensor
from torchvision.ops import sigmoid_focal_loss

from facepyramid.data.examples import Batch
from facepyramid.data.targets import CellTargets, cell_targets
from facepyramid.pyramid import Proposer, keep_signs
from facepyramid.training.part import Metrics, Part
from facepyramid.training.working_set import WorkingSet

_NEAR_WEIGHT = 0.15


class ProposerTraining(Part):
    """The error after iteration t has weight t, and the weights keep their signs at every step.
    With a `working_set`, as Rprop needs, a batch only supplies that set's fresh examples."""

    network: Proposer

    def __init__(self, working_set: WorkingSet | None = None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.working_set = working_set

    def training_step(self, batch: Batch) -> Tensor:
        if self.working_set:
            batch = self.working_set.advance(batch, self.global_step / self.steps)
        return super().training_step(batch)

    def optimizer_step(self, *arguments: Any, **keywords: Any) -> None:
        super().optimizer_step(*arguments, **keywords)
        keep_signs(self.network)

    def measure(self, batch: Batch) -> Metrics:
        iterations = self.network.unroll(batch["pictures"])
        targets = [
            cell_targets(batch["poses"], stride, *cells.shape[2:])
            for stride, cells in zip(self.network.strides, iterations[0], strict=True)
        ]
        own = torch.cat([each.own.flatten() for each in targets])
        near = torch.cat([each.near.flatten() for each in targets])
        target = CellTargets(own, near, _by_cell([each.offset for each in targets]))
        errors = [_error(_by_cell(outputs).float(), target) for outputs in iterations]
        weighted = sum(t * error for t, error in enumerate(errors, 1))
        metrics = {f"error_at_{t}": error for t, error in enumerate(errors, 1)}
        metrics["loss"] = torch.as_tensor(weighted / sum(range(len(errors) + 1)))
        if not self.training:
            metrics |= _quality(_by_cell(iterations[-1]).float(), target)
        return metrics

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.working_set:
            checkpoint["working_set"] = self.working_set.examples

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.working_set:
            self.working_set.examples = checkpoint["working_set"]


def _by_cell(layers: list[Tensor]) -> Tensor:
    """(N, C, H, W) for each layer -> (cells, C)."""
    return torch.cat([layer.permute(0, 2, 3, 1).flatten(0, 2) for layer in layers])


def _error(cells: Tensor, target: CellTargets) -> Tensor:
    focal = sigmoid_focal_loss(cells[:, 0], target.own.float(), alpha=-1, gamma=1)
    detection = (focal * (target.own | ~target.near)).sum()
    distance = (cells[:, 1:] - target.offset).abs().sum(1)
    location = (distance * torch.where(target.own, 1.0, _NEAR_WEIGHT * target.near)).sum()
    return (detection + 0.5 * location) / target.own.sum().clamp(min=1)


def _quality(cells: Tensor, target: CellTargets) -> Metrics:
    """The share of face cells that outscore all but 0.3% of the faceless ones, and their error."""
    threshold = cells[~target.near, 0].quantile(0.997)
    count = target.own.sum().clamp(min=1)
    return {
        "recall": (cells[target.own, 0] > threshold).sum() / count,
        "offset_error": (cells[:, 1:] - target.offset)[target.own].abs().sum() / (4 * count),
    }
