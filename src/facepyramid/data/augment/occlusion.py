"""What hides part of a face: a hand, a mask or a bar, or the picture's edge."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.cutting import Cutter
from facepyramid.data.augment.tensors import each_of, on, pixel_grid
from facepyramid.data.augment.views import random_views
from facepyramid.pose import MEAN_FACE, Points

_KINDS = 0.55, 0.3, 0.15  # the shares of occluders from any side, of masks, and of bars
_PLAIN = 0.3, 0.6, 0.8  # the share of each kind that has no texture


class Occluders(NamedTuple):
    """An oval or oblong for each of some square pictures, in pixels from the picture's middle."""

    middle: Points
    direction: Points  # a unit vector along its depth
    depth: np.ndarray
    length: np.ndarray
    is_oval: np.ndarray
    is_plain: np.ndarray

    @classmethod
    def over(cls, rng: np.random.Generator, centres: Points, axes: Points) -> "Occluders":
        """For the faces with these poses."""
        count, unit = len(centres), abs(axes)
        kind = rng.choice(len(_KINDS), count, p=_KINDS)

        def by_kind(*bounds: tuple[float, float]) -> np.ndarray:
            return rng.uniform(*np.array(bounds)[kind].T)

        direction = np.exp(1j * (np.pi / 2 + by_kind((-np.pi, np.pi), (-0.2, 0.2), (-0.1, 0.1))))
        depth = by_kind((0.4, 2.0), (1.1, 1.9), (0.3, 0.8))
        length = by_kind((0.6, 3.5), (1.7, 2.8), (1.5, 3.0))
        edge = by_kind((-0.2, 0.7), (-0.15, 0.5), (-0.1, 0.1))  # the near one's distance
        middle = np.where(kind == 2, MEAN_FACE[:2].mean() + edge, direction * (depth / 2 + edge))
        is_oval, is_plain = rng.random((2, count)) < [np.full(count, 0.5), np.take(_PLAIN, kind)]
        placed = centres + axes * middle, direction * axes / unit, depth * unit, length * unit
        return cls(*placed, is_oval, is_plain)

    def hide(self, points: Points) -> np.ndarray:
        """Which of (N, k) points are covered."""
        local = (points.T - self.middle) * self.direction.conj()
        u, v = (local.real / self.depth) ** 2, (local.imag / self.length) ** 2
        return (np.maximum(u + v * self.is_oval, v) < 0.25).T

    def paint(self, rng: np.random.Generator, cutter: Cutter, pictures: Tensor) -> Tensor:
        """Over (N, size, size, channels) uint8, with pieces of other pictures."""
        (count, size, _, channels), device = pictures.shape, pictures.device
        textures = cutter.cut(random_views(rng, cutter.corpus, count), 0.8 / size, size)
        colours = 250 * rng.random(count) ** 1.5 * (1 + rng.normal(0, 0.12, (channels, count)))
        contrast = np.where(self.is_plain, rng.uniform(-0.1, 0.2, count).clip(0), 1)
        plain = each_of(colours * self.is_plain, device).movedim(0, 3)
        textures = (textures * each_of(contrast, device)[..., None] + plain).clamp_(0, 255)

        places = self.middle.real, self.middle.imag, self.direction.real, self.direction.imag
        shapes = self.depth, self.length, self.is_oval
        at_x, at_y, cos, sin, depth, length, is_oval = each_of([*places, *shapes], device)
        x, y = pixel_grid(size, device)
        x, y = x - at_x, y - at_y
        u, v = ((x * cos + y * sin) / depth).square(), ((y * cos - x * sin) / length).square()
        is_covered = (u + v * is_oval).maximum(v) < 0.25
        return textures.to(torch.uint8).where(is_covered[..., None], pictures)


def cut_off(rng: np.random.Generator, patches: Tensor) -> Tensor:
    """As if each patch reached past one edge of its picture, where the edge repeats."""
    count, size = patches.shape[:2]
    margins = np.eye(4)[:, rng.integers(4, size=count)] * rng.integers(size // 2, size=count)
    left, top, right, bottom = on(patches.device, margins.astype(int)[..., None, None])
    steps = torch.arange(size, device=patches.device)
    rows, columns = (
        steps[:, None].clamp(top, size - 1 - bottom),
        steps.clamp(left, size - 1 - right),
    )
    return patches[torch.arange(count, device=patches.device)[:, None, None], rows, columns]
