"""Training the proposer: a focal loss on each cell, and the offset to its face."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from facepyramid.data.datasets.examples import Batch
from facepyramid.data.datasets.targets import CellTargets, cell_targets
from facepyramid.pyramid import Proposer
from facepyramid.training.modules.part import Metrics
from facepyramid.training.modules.unrolled import UnrolledTraining, error_over_time
from facepyramid.training.tensorboard.drawings import Cases, grey

_LOCATION_WEIGHT, _NEAR_WEIGHT = 0.3, 0.15
_LONGER_EVERY = 4


class ProposerTraining(UnrolledTraining):
    """So that the activity settles, every `_LONGER_EVERY`th step unrolls half of its batch for
    more than the network's own iterations: up to `most_iterations`."""

    network: Proposer
    input_name = "pictures"

    def __init__(self, most_iterations: int = 0, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.most_iterations = max(most_iterations, self.network.steps)

    def shared_step(self, batch: Batch) -> Metrics:
        own = self.network.steps
        iterations = own if self.training else self.most_iterations
        turn, place = divmod(self.global_step, _LONGER_EVERY)
        if self.training and self.most_iterations > own and place == _LONGER_EVERY - 1:
            iterations = own + 1 + turn % (self.most_iterations - own)
            batch = {name: values[::2] for name, values in batch.items()}
        unrolled = self.network.unroll(batch["pictures"], iterations)
        targets = [
            cell_targets(batch, stride, *cells.shape[2:])
            for stride, cells in zip(self.network.strides, unrolled[0], strict=True)
        ]
        is_own = torch.cat([each.own.flatten() for each in targets])
        near = torch.cat([each.near.flatten() for each in targets])
        target = CellTargets(is_own, near, _by_cell([each.offset for each in targets]))
        count = self.mean_count(is_own.sum(dtype=target.offset.dtype)).clamp(min=1)
        cells = torch.stack([_by_cell(outputs) for outputs in unrolled]).to(count.dtype)
        errors = list(_errors(cells, target) / count)
        metrics = error_over_time(errors)
        if not self.training:
            metrics |= _quality(cells[own - 1], target)
            metrics["loss"] = error_over_time(errors[:own])["loss"]
        return metrics

    def cases(self, batch: Batch, iterations: int | None = None) -> Cases:
        pictures, maps = batch["pictures"], []
        outputs = self.network(pictures, iterations)
        for stride, cells in zip(self.network.strides, outputs, strict=True):
            target = cell_targets(batch, stride, *cells.shape[2:])
            probability = cells[:, 0].sigmoid()
            error = (probability - target.own.float()).abs() * (target.own | ~target.near)
            stacked = torch.stack([error, target.own.float(), probability], 1)
            maps.append(functional.interpolate(stacked, scale_factor=stride))
        error, targets, found = torch.stack(maps).amax(0).unbind(1)
        return Cases(error.sum((1, 2)), grey(pictures), targets, found)


def _by_cell(layers: list[Tensor]) -> Tensor:
    """(N, C, H, W) for each layer -> (cells, C)."""
    return torch.cat([layer.permute(0, 2, 3, 1).flatten(0, 2) for layer in layers])


def _errors(cells: Tensor, target: CellTargets) -> Tensor:
    """(iterations, cells, 5) -> (iterations,)."""
    logits = cells[..., 0]
    focal = sigmoid_focal_loss(logits, target.own.to(cells.dtype).expand_as(logits), -1, gamma=1)
    detection = (focal * (target.own | ~target.near)).sum(1)
    weights = ~target.offset.isnan() * torch.where(target.own, 1.0, _NEAR_WEIGHT)[:, None]
    location = ((cells[..., 1:] - target.offset.nan_to_num()).abs() * weights).sum((1, 2))
    return detection + _LOCATION_WEIGHT * location


def _quality(cells: Tensor, target: CellTargets) -> Metrics:
    """The share of face cells that outscore all but 0.3% of the faceless ones, and their error."""
    threshold = cells[~target.near, 0].quantile(0.997)
    return {
        "recall": (cells[target.own, 0] > threshold).sum() / target.own.sum().clamp(min=1),
        "offset_error": (cells[:, 1:] - target.offset)[target.own].abs().nanmean().nan_to_num(),
    }
