"""Liu's features: the A of eq. 5.

C. Liu, "A Bayesian Discriminating Features Method for Face Detection", 2003. They have five
parts: the patch, its vertical and horizontal 1-D Haar differences, and its row and column
projections. Each is normalised to mean 0 and variance 1. Liu normalises the joined vector again,
which changes nothing: it has that mean and variance already.
"""

from functools import reduce

import torch
from torch import Tensor
from torch.nn import functional

# In grey levels squared. It keeps a flat patch's noise from being raised to full contrast.
_VARIANCE_FLOOR = 0.25


def feature_count(side: int) -> int:
    return 3 * side**2


def liu_features(patches: Tensor) -> Tensor:
    """(N, side, side) grey levels -> (N, 3 side²)."""
    parts = _parts(patches)
    return torch.cat([functional.layer_norm(x, x.shape[1:], eps=_VARIANCE_FLOOR) for x in parts], 1)


def linear_features(patches: Tensor) -> Tensor:
    """The same parts without their normalisation: eq. 5's A i, as Park simplifies it."""
    return torch.cat(_parts(patches), 1)


def _parts(patches: Tensor) -> list[Tensor]:
    parts = patches, patches.diff(dim=1), patches.diff(dim=2), patches.mean(2), patches.mean(1)
    return [part.flatten(1) for part in parts]


def project_windows(pictures: Tensor, filters: Tensor, side: int, stride: int) -> Tensor:
    """`liu_features(window) @ filters.T` for every window, without cutting any of them out.

    Args:
        pictures: (N, H, W) grey levels.
        filters: (F, 3 side²).

    Returns:
        (N, rows, columns, F), for windows whose top-left pixels lie `stride` apart.
    """
    grey = pictures[:, None] - pictures.mean()  # Small values keep the variances exact.
    parts = [  # each part's map, the size of its window there, and the stride still to take
        (grey, (side, side), (stride, stride)),
        (grey.diff(dim=2), (side - 1, side), (stride, stride)),
        (grey.diff(dim=3), (side, side - 1), (stride, stride)),
        (_box(grey, (1, side), (1, stride)), (side, 1), (stride, 1)),
        (_box(grey, (side, 1), (stride, 1)), (1, side), (1, stride)),
    ]
    sizes = [height * width for _, (height, width), _ in parts]
    terms = []
    for (values, window, step), weights in zip(parts, filters.split(sizes, 1), strict=True):
        # A filter that sums to 0 does not see the window's mean.
        centred = (weights - weights.mean(1, keepdim=True)).view(-1, 1, *window)
        response = functional.conv2d(
            values, centred.clone(memory_format=torch.channels_last), stride=step
        )
        variance = _box(values.square(), window, step) - _box(values, window, step).square()
        terms.append((response, (variance.clamp(min=0) + _VARIANCE_FLOOR).rsqrt()))
    total = reduce(lambda total, term: total.addcmul_(*term), terms[1:], torch.mul(*terms[0]))
    return total.permute(0, 2, 3, 1)


def _box(values: Tensor, window: tuple[int, int], step: tuple[int, int]) -> Tensor:
    """The mean of each window, one axis at a time."""
    return values.unfold(2, window[0], step[0]).mean(4).unfold(3, window[1], step[1]).mean(4)
