"""What each cell of the proposer should say about a scene."""

from typing import NamedTuple

import torch
from torch import Tensor

from facepyramid.data.datasets.examples import Batch
from facepyramid.pose import cell_pose

# In strides. Some cell is always within the first distance of a face's centre, and all that are
# within the second lie among the nine nearest.
_OWN_DISTANCE, _NEAR_DISTANCE = 0.75, 1.4
# In ln(scale). The first spans a little over an octave, so that neighbouring layers overlap.
_OWN_SCALES, _NEAR_SCALE = (-0.52, 0.42), 0.9
_RANKS = 1024  # of a face's claim to a cell, for each stride of distance
_NO_CLAIM = 2**40


class CellTargets(NamedTuple):
    own: Tensor  # (N, H, W): the cell must report the face
    near: Tensor  # (N, H, W): the cell may report a face; includes `own`
    offset: Tensor  # (N, 4, H, W): from the cell's pose to that face; NaN where it is not known


def cell_targets(scenes: Batch, stride: int, height: int, width: int) -> CellTargets:
    """For a batch of `Scenes`, and a layer of `height` x `width` cells."""
    first, poses = cell_pose(0, 0, stride), scenes["poses"]
    (count, faces, _), device = poses.shape, poses.device
    scale, roll, x, y = poses.nan_to_num(1e6).unbind(2)
    log_scale = (scale / first.scale).log()
    x, y = (x - first.centre.real) / stride, (y - first.centre.imag) / stride
    fits = (log_scale > _OWN_SCALES[0]) & (log_scale < _OWN_SCALES[1]) & (scenes["sure"] == 1)

    # Each face claims the nine cells about it, and each cell takes the best claim.
    nine = torch.arange(9, device=device)
    columns, rows = x.round()[..., None] + (nine % 3 - 1), y.round()[..., None] + (nine // 3 - 1)
    distance = torch.hypot(x[..., None] - columns, y[..., None] - rows)
    claims = (distance < _NEAR_DISTANCE) & (log_scale.abs() < _NEAR_SCALE)[..., None]
    claims &= (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    owns = fits[..., None] & (distance < _OWN_DISTANCE)
    rank = ((distance + ~owns) * _RANKS).long() * faces + torch.arange(faces, device=device)[
        :, None
    ]
    cells = (rows * width + columns).long() * claims
    best = rank.new_full((count, height * width), _NO_CLAIM)
    best.scatter_reduce_(1, cells.flatten(1), rank.where(claims, _NO_CLAIM).flatten(1), "amin")

    near, own = best < _NO_CLAIM, best < _RANKS * faces
    roll = roll.where(scenes["has_roll"] == 1, torch.nan)
    known = torch.stack([log_scale, roll, x, y], 1).where(scenes["sure"][:, None] == 1, torch.nan)
    offset = known.gather(2, (best % faces)[:, None].expand(-1, 4, -1))
    offset = offset.where(near[:, None], torch.nan).view(count, 4, height, width)
    offset[:, 2] -= torch.arange(width, device=device)
    offset[:, 3] -= torch.arange(height, device=device)[:, None]
    offset[:, 2:] *= stride / first.scale
    return CellTargets(own.view(count, height, width), near.view(count, height, width), offset)
