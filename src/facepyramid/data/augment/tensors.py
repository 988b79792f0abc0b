"""Random numbers are drawn by NumPy, so that every device makes the same examples. These bring
them to a device without making the CPU wait for it."""

import functools
import math

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def on(device: torch.device, values: np.ndarray | Tensor) -> Tensor:
    tensor = torch.as_tensor(values)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def each_of(values: ArrayLike, device: torch.device) -> Tensor:
    """(..., K) numbers -> (..., K, 1, 1), one for each picture."""
    return on(device, np.array(values, np.float32)[..., None, None])


def some(rng: np.random.Generator, count: int, share: float) -> np.ndarray:
    """This share of the numbers under `count`. A GPU is fastest when that many does not vary."""
    return rng.permutation(count)[: int(share * count + rng.random())]


def pixel_grid(size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """x (size,) and y (size, 1) of a square's pixels, from its middle."""
    steps = torch.arange(size, device=device) - (size - 1) / 2
    return steps, steps[:, None]


def normal_noise(rng: np.random.Generator, like: Tensor) -> Tensor:
    """A random stretch of one long sequence, which is far quicker than drawing anew."""
    sequence = _noise(2 ** math.ceil(math.log2(2 * like.numel() + 1)), like.device)
    first = rng.integers(len(sequence) - like.numel())
    return sequence[first : first + like.numel()].view(like.shape)


@functools.lru_cache(maxsize=8)
def _noise(length: int, device: torch.device) -> Tensor:
    return torch.from_numpy(np.random.default_rng(0).standard_normal(length, np.float32)).to(device)
