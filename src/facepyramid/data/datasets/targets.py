"""What each cell of the proposer should say about a scene."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from facepyramid.pose import cell_pose

# In strides. Some cell is always within the first distance of a face's centre.
_OWN_DISTANCE, _NEAR_DISTANCE = 0.75, 1.4
# In ln(scale). The first is a little over half an octave, so that neighbouring layers overlap.
_OWN_SCALE, _NEAR_SCALE = 0.42, 0.8


class CellTargets(NamedTuple):
    own: Tensor  # (N, H, W): the cell must report the face
    near: Tensor  # (N, H, W): the cell may report it, and must locate it; includes `own`
    offset: Tensor  # (N, 4, H, W): from the cell's pose to that face


def cell_targets(poses: Tensor, stride: int, height: int, width: int) -> CellTargets:
    """For (N, K, 4) poses, padded with NaN, and a layer of `height` x `width` cells."""
    first = cell_pose(0, 0, stride)
    scale, roll, x, y = poses.nan_to_num(1e6)[..., None, None].unbind(2)
    columns = first.centre.real + stride * torch.arange(width, device=poses.device)
    rows = first.centre.imag + stride * torch.arange(height, device=poses.device)[:, None]
    log_scale, dx, dy = (scale / first.scale).log(), x - columns, y - rows
    distance = torch.hypot(dx, dy) / stride
    distance = distance.masked_fill(log_scale.abs() > _NEAR_SCALE, math.inf)
    distance, nearest = distance.min(1, keepdim=True)
    parts = torch.broadcast_tensors(log_scale, roll, dx / first.scale, dy / first.scale)
    offset = torch.cat([part.gather(1, nearest) for part in parts], 1)
    own = (distance[:, 0] < _OWN_DISTANCE) & (offset[:, 0].abs() < _OWN_SCALE)
    near = distance[:, 0] < _NEAR_DISTANCE
    return CellTargets(own, near, offset * near[:, None])
