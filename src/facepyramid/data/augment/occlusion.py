"""What hides part of a face: a hand or a book, or the picture's edge."""

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.cutting import Cutter, Tiles, each_of
from facepyramid.data.augment.views import faceless_views
from facepyramid.pose import Points


def occlude(
    rng: np.random.Generator,
    cutter: Cutter,
    pictures: Tensor,
    tiles: Tiles,
    centres: Points,
    units: np.ndarray,
) -> None:
    """Cover part of each tile with an oval or oblong piece of another picture. The face lies at
    `centres`, in pixels from the tiles' middles, and its eye distance is `units`."""
    count, device = len(tiles), pictures.device
    if not count:
        return
    views = faceless_views(rng, cutter.corpus, count)
    covers = cutter.cut(views, 0.8 / tiles.boxes[0, 3:].max(), tiles.apart())
    # Masks, scarves, cups and hands come from below, and are often plain.
    from_below, anywhere = np.pi / 2 + rng.normal(0, 0.25, count), 2 * np.pi * rng.random(count)
    direction = np.exp(1j * np.where(rng.random(count) < 0.3, from_below, anywhere))
    plain = torch.tensor(np.flatnonzero(rng.random(count) < 0.3), device=device)
    covers[plain] = covers[plain] // 8 + each_of(rng.integers(224, size=len(plain)), device).byte()

    depth, length = rng.uniform(0.4, 2.0, count) * units, rng.uniform(0.6, 3.5, count) * units
    middle = centres + direction * (depth / 2 + rng.uniform(-0.2, 0.7, count) * units)
    shape = middle.real, middle.imag, direction.real, direction.imag, depth + 1, length + 1
    at_x, at_y, cos, sin, across, along = each_of(shape, device)
    x, y, inside = tiles.frames(device)
    x, y = x - at_x, y - at_y
    u, v = ((x * cos + y * sin) / across).square(), ((y * cos - x * sin) / along).square()
    u[1::2] += v[1::2]  # Every second one is oval.
    beneath = pictures[torch.tensor(tiles.boxes[:, 0], device=device)]
    tiles.add(pictures, (covers - beneath) * (inside & (u.maximum(v) < 0.25)))


def cut_off(rng: np.random.Generator, patches: Tensor) -> Tensor:
    """As if each patch reached past one edge of its picture, where the edge repeats."""
    count, size = patches.shape[:2]
    margins = np.eye(4)[:, rng.integers(4, size=count)] * rng.integers(size * 3 // 7, size=count)
    left, top, right, bottom = each_of(margins, patches.device).long()
    steps = torch.arange(size, device=patches.device)
    rows, columns = (
        steps[:, None].clamp(top, size - 1 - bottom),
        steps.clamp(left, size - 1 - right),
    )
    return patches[torch.arange(count, device=patches.device)[:, None, None], rows, columns]
