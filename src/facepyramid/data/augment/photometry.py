"""Random lighting, blur and noise for whole batches, with other settings for each picture."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.transforms.v2.functional import adjust_sharpness

from facepyramid.data.augment.cutting import each_of
from facepyramid.data.augment.views import log_uniform

_KERNEL_RADIUS = 2


@torch.autocast("cpu", enabled=False)  # It is also called from within a training step.
def degrade(rng: np.random.Generator, pictures: Tensor, blur: float) -> Tensor:
    """(N, H, W) uint8 -> the same, as another camera in another light might have seen it.

    `blur` is the widest blur's standard deviation in pixels.
    """
    count, device = len(pictures), pictures.device
    batch = pictures.float().add_(0.5).div_(256)
    batch = batch.log_().mul_(each_of(np.exp(rng.normal(0, 0.3, count)), device)).exp_()
    for share, effect in ((0.35, _shadow), (0.1, _overexpose), (0.1, _sharpen)):
        if len(chosen := some(rng, batch, share)):
            batch[chosen] = effect(rng, batch[chosen])
    if len(chosen := some(rng, batch, 0.35)):
        batch[chosen] = _blur(rng, batch[chosen], blur)
    light = np.where(rng.random(count) < 0.4, log_uniform(rng, 0.15, 1, count), 1)
    batch *= each_of(255 * light, device)
    if len(chosen := some(rng, batch, 0.5)):
        noise = torch.from_numpy(rng.standard_normal((len(chosen), *batch.shape[1:]), np.float32))
        batch[chosen] += noise.to(device) * each_of(log_uniform(rng, 0.5, 6, len(chosen)), device)
    return batch.round_().clamp_(0, 255).to(torch.uint8)


def relight(rng: np.random.Generator, sequences: Tensor, gamma: float, noise: float) -> Tensor:
    """(N, T, C, H, W) uint8 -> the same, in one other light a sequence and with fresh noise in
    each frame. `gamma` and `noise` are standard deviations, of a logarithm and in grey levels."""
    count, device = len(sequences), sequences.device
    exponent = each_of(np.exp(rng.normal(0, gamma, count)), device)
    light = _shadow(rng, torch.ones(count, *sequences.shape[3:]))
    light = 255 * light.where(each_of(rng.random(count), device) < (gamma > 0) / 3, 1)
    batch = ((sequences + 0.5) / 256).log_().mul_(exponent[:, None, None]).exp_()
    batch *= light[:, None, None]
    batch += noise * torch.from_numpy(rng.standard_normal(batch.shape, np.float32))
    return batch.round_().clamp_(0, 255).to(torch.uint8)


def some(rng: np.random.Generator, batch: Tensor, share: float) -> Tensor:
    """The indices of about this share of the batch."""
    return torch.tensor(np.flatnonzero(rng.random(len(batch)) < share), device=batch.device)


def _rotated_grid(rng: np.random.Generator, count: int, x: Tensor, y: Tensor) -> list[Tensor]:
    angle = each_of(rng.uniform(0, 2 * np.pi, count), x.device)
    cos, sin, y = angle.cos(), angle.sin(), y[:, None]
    return [x * cos + y * sin, y * cos - x * sin]


def _shadow(rng: np.random.Generator, batch: Tensor) -> Tensor:
    """Darken one side of a line, with an edge from sharp to a gentle slope."""
    count, height, width = batch.shape
    x, y = (torch.linspace(-1, 1, length).to(batch) for length in (width, height))
    across, _ = _rotated_grid(rng, count, x, y)
    drawn = (
        rng.normal(0, 0.25, count),
        log_uniform(rng, 2, 40, count),
        rng.uniform(0.2, 0.85, count),
    )
    offset, sharpness, depth = each_of(drawn, batch.device)
    return batch * (1 - ((across - offset) * sharpness).sigmoid_() * depth)


def _overexpose(rng: np.random.Generator, batch: Tensor) -> Tensor:
    return (batch * each_of(rng.uniform(1.1, 1.8, len(batch)), batch.device)).clamp_(max=1)


def _sharpen(rng: np.random.Generator, batch: Tensor) -> Tensor:
    return adjust_sharpness(batch[:, None], rng.uniform(1.5, 3.5))[:, 0]


def _blur(rng: np.random.Generator, batch: Tensor, widest: float) -> Tensor:
    """Gaussians that are round (defocus, low resolution) or, for a third, long (motion)."""
    count, taps = len(batch), torch.arange(-_KERNEL_RADIUS, _KERNEL_RADIUS + 1).to(batch)
    along, across = _rotated_grid(rng, count, taps, taps)
    sigma, moving = rng.uniform(0.3, widest, count), rng.random(count) < 1 / 3
    along = along / each_of(np.where(moving, 2 * sigma, sigma), batch.device)
    across = across / each_of(np.where(moving, 0.4, sigma), batch.device)
    kernels = (-(along.square() + across.square()) / 2).flatten(1).softmax(1).view_as(along)
    padded = functional.pad(batch[None], (_KERNEL_RADIUS,) * 4, mode="replicate")
    return functional.conv2d(padded, kernels[:, None], groups=count)[0]
