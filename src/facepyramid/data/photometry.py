"""Random lighting, blur and noise for whole batches, with other settings for each picture."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.v2.functional import adjust_sharpness

from facepyramid.data.views import log_uniform
from facepyramid.media.grey import Pixels

_KERNEL_RADIUS = 2


@torch.autocast("cpu", enabled=False)  # It is also called from within a training step.
def degrade(rng: np.random.Generator, pictures: Pixels, blur: float) -> Tensor:
    """(N, H, W) uint8 -> the same, as another camera in another light might have seen it.

    `blur` is the widest blur's standard deviation in pixels.
    """
    count = len(pictures)
    batch = torch.from_numpy(pictures).float().add_(0.5).div_(256)

    def some(share: float) -> Tensor:
        return torch.from_numpy(np.flatnonzero(rng.random(count) < share))

    batch = batch.log_().mul_(_each(np.exp(rng.normal(0, 0.3, count)))).exp_()
    for share, effect in ((0.35, _shadow), (0.1, _overexpose), (0.1, _sharpen)):
        if len(chosen := some(share)):
            batch[chosen] = effect(rng, batch[chosen])
    if len(chosen := some(0.35)):
        batch[chosen] = _blur(rng, batch[chosen], blur)
    batch *= _each(255 * np.where(rng.random(count) < 0.4, log_uniform(rng, 0.15, 1, count), 1))
    if len(chosen := some(0.5)):
        noise = torch.from_numpy(rng.standard_normal((len(chosen), *batch.shape[1:]), np.float32))
        batch[chosen] += noise * _each(log_uniform(rng, 0.5, 6, len(chosen)))
    return batch.round_().clamp_(0, 255).to(torch.uint8)


def relight(rng: np.random.Generator, sequences: Tensor, gamma: float, noise: float) -> Tensor:
    """(N, T, C, H, W) uint8 -> the same, in one other light a sequence and with fresh noise in
    each frame. `gamma` and `noise` are standard deviations, of a logarithm and in grey levels."""
    count = len(sequences)
    exponent = _each(np.exp(rng.normal(0, gamma, count)))
    light = _shadow(rng, torch.ones(count, *sequences.shape[3:]))
    light = 255 * light.where(_each(rng.random(count)) < (gamma > 0) / 3, 1)
    batch = ((sequences + 0.5) / 256).log_().mul_(exponent[:, None, None]).exp_()
    batch *= light[:, None, None]
    batch += noise * torch.from_numpy(rng.standard_normal(batch.shape, np.float32))
    return batch.round_().clamp_(0, 255).to(torch.uint8)


def _each(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values).float()[:, None, None]


def _rotated_grid(rng: np.random.Generator, count: int, x: Tensor, y: Tensor) -> list[Tensor]:
    angle = _each(rng.uniform(0, 2 * np.pi, count))
    cos, sin, y = angle.cos(), angle.sin(), y[:, None]
    return [x * cos + y * sin, y * cos - x * sin]


def _shadow(rng: np.random.Generator, batch: Tensor) -> Tensor:
    """Darken one side of a line, with an edge from sharp to a gentle slope."""
    count, height, width = batch.shape
    across, _ = _rotated_grid(
        rng, count, torch.linspace(-1, 1, width), torch.linspace(-1, 1, height)
    )
    edge = (across - _each(rng.normal(0, 0.25, count))) * _each(log_uniform(rng, 2, 40, count))
    return batch * (1 - edge.sigmoid_() * _each(rng.uniform(0.2, 0.85, count)))


def _overexpose(rng: np.random.Generator, batch: Tensor) -> Tensor:
    return (batch * _each(rng.uniform(1.1, 1.8, len(batch)))).clamp_(max=1)


def _sharpen(rng: np.random.Generator, batch: Tensor) -> Tensor:
    return adjust_sharpness(batch[:, None], rng.uniform(1.5, 3.5))[:, 0]


def _blur(rng: np.random.Generator, batch: Tensor, widest: float) -> Tensor:
    """Gaussians that are round (defocus, low resolution) or, for a third, long (motion)."""
    count, taps = len(batch), torch.arange(-_KERNEL_RADIUS, _KERNEL_RADIUS + 1.0)
    along, across = _rotated_grid(rng, count, taps, taps)
    sigma, moving = rng.uniform(0.3, widest, count), rng.random(count) < 1 / 3
    along = along / _each(np.where(moving, 2 * sigma, sigma))
    across = across / _each(np.where(moving, 0.4, sigma))
    kernels = (-(along.square() + across.square()) / 2).flatten(1).softmax(1).view_as(along)
    padded = functional.pad(batch[None], (_KERNEL_RADIUS,) * 4, mode="replicate")
    return functional.conv2d(padded, kernels[:, None], groups=count)[0]
