"""Tensors as pictures for TensorBoard: (3, H, W), from 0 to 1."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.utils import make_grid

from facepyramid.pyramid import Template

_LEAST_WIDTH = 640  # A browser blurs what it has to enlarge.
_MOST_ARRAYS = 48


class Cases(NamedTuple):
    """What a network made of N examples. All but `errors` are (N, H, W)."""

    errors: Tensor
    pictures: Tensor  # grey levels
    targets: Tensor  # from 0 to 1
    outputs: Tensor

    def at(self, indices: Tensor) -> "Cases":
        return Cases(*(each[indices] for each in self))


def grey(pictures: Tensor) -> Tensor:
    """(N, H, W) or (N, H, W, 3) -> (N, H, W) floats."""
    return pictures.float().mean(3) if pictures.ndim == 4 else pictures.float()


def overlaid(cases: Cases) -> Tensor:
    """Targets in green and outputs in magenta, so that where they agree is white."""
    marks = torch.stack([cases.outputs, cases.targets, cases.outputs], 1).clamp(0, 1)
    grey = cases.pictures[:, None] / 255 * 0.7
    return _grid(torch.lerp(grey * (1 - marks.amax(1, True)), marks.new_ones(()), marks), 4)


def activity(iterations: Sequence[Tensor]) -> Tensor:
    """One layer's (arrays, H, W) after each iteration: a row an iteration, a column an array.
    Each array is scaled by its own peak."""
    arrays = torch.stack(list(iterations))[:, :_MOST_ARRAYS]
    return strips(arrays / arrays.amax((0, 2, 3), True).clamp(min=1e-2))


def strips(rows: Tensor) -> Tensor:
    """(rows, columns, H, W), from 0 to 1."""
    return _grid(rows.flatten(0, 1)[:, None], rows.shape[1])


def signed(template: Template) -> Tensor:
    """A row a target array and a column a source: positive weights red, negative ones blue."""
    weight = template.weight[:_MOST_ARRAYS, :_MOST_ARRAYS]
    # The root keeps weak weights visible beside the few strong ones.
    strength = (weight.abs() / weight.abs().max().clamp(min=1e-9)).sqrt()
    colours = 1 - torch.stack([strength * (weight < 0), strength, strength * (weight > 0)], 2)
    return _grid(colours.flatten(0, 1), weight.shape[1])


def _grid(cells: Tensor, columns: int) -> Tensor:
    zoom = -(-_LEAST_WIDTH // (columns * cells.shape[3]))
    enlarged = functional.interpolate(cells.float(), scale_factor=min(zoom, 16))
    return make_grid(enlarged, columns, pad_value=0.5)
