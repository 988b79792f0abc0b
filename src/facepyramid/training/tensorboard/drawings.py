"""Tensors as pictures for TensorBoard: (3, H, W), from 0 to 1."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from PIL import ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.functional import to_pil_image, to_tensor
from torchvision.utils import make_grid

from facepyramid.pyramid import Template

_LEAST_WIDTH = 640  # A browser blurs what it has to enlarge.
_MOST_ARRAYS = 48
_TILE, _GAP, _LETTERS = 144, 4, 18  # pixels: the least width of a labelled tile, and its type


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


def marked(cases: Cases) -> Tensor:
    """(N, 3, H, W): targets in green and outputs in magenta, so that where they agree is white."""
    marks = torch.stack([cases.outputs, cases.targets, cases.outputs], 1).clamp(0, 1).float()
    grey = cases.pictures[:, None] / 255 * 0.7
    return torch.lerp(grey.float() * (1 - marks.amax(1, True)), marks.new_ones(()), marks)


def overlaid(cases: Cases) -> Tensor:
    return _grid(marked(cases), 4)


def activity(iterations: Mapping[str, Tensor], names: Mapping[int, str]) -> Tensor:
    """Of one layer's (arrays, H, W) after some iterations, the arrays that have `names`: a row an
    array, which is scaled by its own peak."""
    arrays = torch.stack(list(iterations.values()))[:, list(names), None]
    scaled = arrays / arrays.amax((0, 3, 4), True).clamp(min=1e-2)
    return labelled(dict(zip(iterations, scaled, strict=True)), list(names.values()))


def labelled(columns: Mapping[str, Tensor], rows: Sequence[str] = ()) -> Tensor:
    """Each column is (rows, 1 or 3, H, W), from 0 to 1, under its heading. `rows` name the rows."""
    tiles = torch.stack([each.expand(-1, 3, -1, -1) for each in columns.values()], 1).flatten(0, 1)
    zoom = -(-_TILE // tiles.shape[3])
    tiles = functional.interpolate(tiles.float().cpu().clamp(0, 1), scale_factor=zoom)
    height, width = (side + _GAP for side in tiles.shape[2:])
    font = ImageFont.load_default(_LETTERS)
    left, top = max((int(font.getlength(row)) + 3 * _GAP for row in rows), default=0), 2 * _LETTERS
    grid = make_grid(tiles, len(columns), _GAP, pad_value=1)
    image = to_pil_image(functional.pad(grid, (left, 0, top, 0), value=1))
    draw = ImageDraw.Draw(image)
    for n, heading in enumerate(columns):
        draw.text((left + (n + 0.5) * width, top / 2), heading, "black", font, "mm")
    for n, name in enumerate(rows):
        draw.text((_GAP, top + (n + 0.5) * height), name, "black", font, "lm")
    return to_tensor(image)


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
