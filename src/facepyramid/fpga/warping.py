"""The warp F i(n) of Park's section 2.1, and `Pose`'s algebra for tensors."""

import torch
from torch import Tensor
from torch.nn import functional


def warp(pictures: Tensor, poses: Tensor, size: int, span: float) -> Tensor:
    """Cut an upright patch at each pose, differentiably in both pictures and poses.

    Past the picture's edge, the edge repeats. Sampling is bilinear, so it aliases when a patch
    pixel covers more than two picture pixels: shrink the picture and the poses first.

    Args:
        pictures: (N, H, W) floats, or (1, H, W) or (H, W) for all poses to share. In colour they
            are (N, H, W, 3) or (1, H, W, 3).
        poses: (N, 4) scale, roll, x, y.
        size: the patch's side in pixels.
        span: the patch's side in eye distances.

    Returns:
        (N, size, size), or (N, size, size, 3)
    """
    if poses.ndim != 2 or poses.shape[1] != 4:
        raise ValueError(f"poses must be (N, 4), not {tuple(poses.shape)}")
    is_colour = pictures.shape[3:] == (3,)
    is_batch = (pictures.ndim == 3 or is_colour) and len(pictures) in (1, len(poses))
    if pictures.ndim != 2 and not is_batch:
        shape = tuple(pictures.shape)
        raise ValueError(f"pictures must be (H, W), (N, H, W) or (N, H, W, 3), not {shape}")
    planes = pictures.permute(0, 3, 1, 2) if is_colour else pictures.unsqueeze(-3)
    height, width = planes.shape[-2:]
    places = (torch.arange(size).to(poses) - (size - 1) / 2) * span / size
    x, y = _place(poses[:, :, None, None], places, places[:, None])
    grid = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
    planes = planes.to(poses.dtype).expand(len(poses), -1, height, width)
    patches = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return patches.permute(0, 2, 3, 1) if is_colour else patches[:, 0]


def moved(poses: Tensor, offsets: Tensor) -> Tensor:
    """As `Pose.moved`, for (N, 4) poses and offsets."""
    x, y = _place(poses, offsets[:, 2], offsets[:, 3])
    return torch.stack([poses[:, 0] * offsets[:, 0].exp(), poses[:, 1] + offsets[:, 1], x, y], 1)


def offsets_to(poses: Tensor, others: Tensor) -> Tensor:
    """As `Pose.offset_to`, for (N, 4) poses."""
    scale, roll = poses[:, 0], poses[:, 1]
    _, turn, dx, dy = (others - poses).unbind(1)
    turn = torch.remainder(turn + torch.pi, 2 * torch.pi) - torch.pi
    x, y = dx * roll.cos() + dy * roll.sin(), dy * roll.cos() - dx * roll.sin()
    return torch.stack([(others[:, 0] / scale).log(), turn, x / scale, y / scale], 1)


def _place(poses: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    scale, roll, x, y = poses.unbind(1)
    cos, sin = scale * roll.cos(), scale * roll.sin()
    return x + cos * u - sin * v, y + sin * u + cos * v
