"""Training the proposer: a focal loss on each cell, and the offset to its face."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import sigmoid_focal_loss

from facepyramid.data.datasets.examples import Batch
from facepyramid.data.datasets.targets import CellTargets, cell_targets
from facepyramid.pyramid import Proposer
from facepyramid.training.modules.part import Metrics
from facepyramid.training.modules.unrolled import UnrolledTraining, error_over_time
from facepyramid.training.tensorboard.drawings import Cases

_NEAR_WEIGHT = 0.15


class ProposerTraining(UnrolledTraining):
    network: Proposer
    input_name = "pictures"

    def measure(self, batch: Batch) -> Metrics:
        iterations = self.network.unroll(batch["pictures"])
        targets = [
            cell_targets(batch["poses"], stride, *cells.shape[2:])
            for stride, cells in zip(self.network.strides, iterations[0], strict=True)
        ]
        own = torch.cat([each.own.flatten() for each in targets])
        near = torch.cat([each.near.flatten() for each in targets])
        target = CellTargets(own, near, _by_cell([each.offset for each in targets]))
        count = self.mean_count(own.sum(dtype=target.offset.dtype)).clamp(min=1)
        cells = [_by_cell(outputs).to(count.dtype) for outputs in iterations]
        errors = [_error(each, target) / count for each in cells]
        metrics = error_over_time(errors)
        if not self.training:
            metrics |= _quality(cells[-1], target)
        return metrics

    def cases(self, batch: Batch) -> Cases:
        pictures, maps = batch["pictures"], []
        for stride, cells in zip(self.network.strides, self.network(pictures), strict=True):
            target = cell_targets(batch["poses"], stride, *cells.shape[2:])
            probability = cells[:, 0].sigmoid()
            error = (probability - target.own.float()).abs() * (target.own | ~target.near)
            stacked = torch.stack([error, target.own.float(), probability], 1)
            maps.append(functional.interpolate(stacked, scale_factor=stride))
        error, targets, outputs = torch.stack(maps).amax(0).unbind(1)
        return Cases(error.sum((1, 2)), pictures.float(), targets, outputs)


def _by_cell(layers: list[Tensor]) -> Tensor:
    """(N, C, H, W) for each layer -> (cells, C)."""
    return torch.cat([layer.permute(0, 2, 3, 1).flatten(0, 2) for layer in layers])


def _error(cells: Tensor, target: CellTargets) -> Tensor:
    focal = sigmoid_focal_loss(cells[:, 0], target.own.to(cells.dtype), alpha=-1, gamma=1)
    detection = (focal * (target.own | ~target.near)).sum()
    distance = (cells[:, 1:] - target.offset).abs().sum(1)
    location = (distance * torch.where(target.own, 1.0, _NEAR_WEIGHT * target.near)).sum()
    return detection + 0.5 * location


def _quality(cells: Tensor, target: CellTargets) -> Metrics:
    """The share of face cells that outscore all but 0.3% of the faceless ones, and their error."""
    threshold = cells[~target.near, 0].quantile(0.997)
    count = target.own.sum().clamp(min=1)
    return {
        "recall": (cells[target.own, 0] > threshold).sum() / count,
        "offset_error": (cells[:, 1:] - target.offset)[target.own].abs().sum() / (4 * count),
    }
