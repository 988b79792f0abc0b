"""Points as blobs of activity, and back (Behnke, sections 2 and 4.1).

A position is (x, y) in cells of the lowest layer, with (0, 0) at the top-left cell's centre.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

WINDOW = 7
# A blob with less summed activity than this is doubted. A target blob sums to about 10.
_FULL_ACTIVITY = 4.0
# Softplus never reaches 0, and what many resting cells add up to is no rival blob.
_RESTING = 0.02


class Readout(NamedTuple):
    positions: Tensor  # (..., points, 2)
    confidence: Tensor  # (...), from 0 to 1


def gaussian_blobs(positions: Tensor, height: int, width: int, stride: int, sigma: float) -> Tensor:
    """(..., 2) -> (..., height, width) blobs of height 1, for a layer whose cells each cover
    `stride` of the lowest layer's. `sigma` is in that layer's own cells."""
    x, y = ((positions + 0.5) / stride - 0.5).unsqueeze(-1).unbind(-2)
    across, down = (
        (-((torch.arange(length, device=x.device) - centre) / sigma).square() / 2).exp()
        for length, centre in ((width, x), (height, y))
    )
    return down[..., :, None] * across[..., None, :]


def read_blobs(outputs: Tensor) -> Readout:
    """The strongest blob of each output array in (..., points, H, W).

    A point's confidence falls when its blob is weak, or when the array is active elsewhere too.
    The confidence of the whole is the geometric mean of the points'.
    """
    width, radius = outputs.shape[-1], WINDOW // 2
    peak, index = outputs.flatten(-2).max(-1, keepdim=True)
    offsets = torch.arange(-radius, radius + 1, device=outputs.device)
    dy, dx = torch.cartesian_prod(offsets, offsets).T
    x, y = index % width + dx, index // width + dy
    padded = functional.pad(outputs, (radius,) * 4).flatten(-2)
    window = padded.gather(-1, (y + radius) * (width + 2 * radius) + x + radius)

    threshold = 0.5 * peak * (dx.square() + dy.square()).sqrt() / WINDOW
    blob = (window + torch.finfo(window.dtype).tiny) * (window >= threshold)
    activity = blob.sum(-1)
    positions = torch.stack([(blob * x).sum(-1), (blob * y).sum(-1)], -1) / activity[..., None]
    strength = (activity / _FULL_ACTIVITY).clamp(max=1)
    elsewhere = (outputs - _RESTING).relu().sum((-2, -1)) - (blob - _RESTING).relu().sum(-1)
    share = activity / (activity + elsewhere.relu())
    return Readout(positions, (strength * share).prod(-1) ** (1 / outputs.shape[-3]))
