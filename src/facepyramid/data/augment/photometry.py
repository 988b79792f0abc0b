"""Random light, colour, blur and noise for whole batches, with other settings for each picture."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from facepyramid.data.augment.tensors import each_of, normal_noise, on, pixel_grid, some
from facepyramid.data.augment.views import log_uniform
from facepyramid.pose import Points

_LUMA = 0.299, 0.587, 0.114
_BLURRED, _MOVING = 0.3, 0.45  # the share that is blurred, and of those the share by motion


class Degraded(NamedTuple):
    pictures: Tensor
    blur: np.ndarray  # the standard deviation that each was given, in pixels


def degrade(
    rng: np.random.Generator, pictures: Tensor, blur: float, grey: float = 0, strength: float = 1
) -> Degraded:
    """(N, size, size, channels) uint8, as another camera in another light might have seen it.

    `blur` is the widest round blur's standard deviation in pixels, and `grey` the share of
    colour pictures that lose their colour. `strength` scales how many get each other effect.
    """
    count, device = len(pictures), pictures.device
    batch = pictures.permute(0, 3, 1, 2).contiguous().float().add_(0.5).div_(256)

    def apply(share: float, effect: Callable[[np.random.Generator, Tensor], Tensor]) -> None:
        if len(chosen := on(device, some(rng, count, share))):
            batch[chosen] = effect(rng, batch[chosen])

    batch.pow_(_per_picture(np.exp(rng.normal(0, 0.27 * strength, count)), device))
    if is_colour := batch.shape[1] == 3:
        apply(0.5 * strength, _tint)
    for share, effect in ((0.25, _shadow), (0.1, _overexpose), (0.1, _haze), (0.1, _sharpen)):
        apply(share * strength, effect)
    sigmas = np.zeros(count)
    if len(chosen := some(rng, count, _BLURRED * strength)):
        blurred = on(device, chosen)
        batch[blurred], sigmas[chosen] = _blur(rng, batch[blurred], blur)
    light = np.where(rng.random(count) < 0.25 * strength, log_uniform(rng, 0.12, 1, count), 1)
    batch *= _per_picture(255 * light, device)
    apply(0.4 * strength, _noise)
    if is_colour:
        apply(grey, _monochrome)
    levels = batch.round_().clamp_(0, 255).to(torch.uint8)
    return Degraded(levels.permute(0, 2, 3, 1).contiguous(), sigmas)


def backlight(rng: np.random.Generator, pictures: Tensor, centres: Points, axes: Points) -> Tensor:
    """Dim the head and shoulders at each pose, and brighten all else. Poses are in pixels from
    the middles of the (N, size, size, channels) uint8 pictures."""
    count, device, inverse = len(pictures), pictures.device, 1 / axes
    drawn = rng.uniform(1.2, 1.9, count), log_uniform(rng, 0.08, 0.5, count), rng.random(count)
    poses = centres.real, centres.imag, inverse.real, inverse.imag
    at_x, at_y, cos, sin, width, light, glare = each_of([*poses, *drawn], device)
    x, y = pixel_grid(pictures.shape[1], device)
    x, y = x - at_x, y - at_y
    u, v = (x * cos - y * sin) / width, (y * cos + x * sin) / width
    radius = torch.hypot(u, v / 1.3).minimum(torch.hypot(u / 2.2, (v - 3) / 1.8))
    inside = ((1 - radius) * 25).sigmoid_()
    gain = inside * light + (1 - inside) * (1 - glare)
    return (pictures * gain[..., None] + (250 * glare * (1 - inside))[..., None]).to(torch.uint8)


def relight(rng: np.random.Generator, sequences: Tensor, gamma: float, noise: float) -> Tensor:
    """(N, T, C, H, W) uint8 -> the same, in one other light a sequence and with fresh noise in
    each frame. `gamma` and `noise` are standard deviations, of a logarithm and in grey levels."""
    count, device = len(sequences), sequences.device
    exponent = each_of(np.exp(rng.normal(0, gamma, count)), device)
    light = _shadow(rng, torch.ones(count, 1, *sequences.shape[3:]))[:, 0]
    light = 255 * light.where(each_of(rng.random(count), device) < (gamma > 0) / 3, 1)
    batch = ((sequences + 0.5) / 256).log_().mul_(exponent[:, None, None]).exp_()
    batch *= light[:, None, None]
    batch += noise * torch.from_numpy(rng.standard_normal(batch.shape, np.float32))
    return batch.round_().clamp_(0, 255).to(torch.uint8)


def _per_picture(values: np.ndarray, device: torch.device) -> Tensor:
    """(N,) or (N, channels) numbers, to broadcast over (N, channels, H, W)."""
    return each_of(values.reshape(len(values), -1), device)


def _rotated_grid(rng: np.random.Generator, count: int, x: Tensor, y: Tensor) -> list[Tensor]:
    angle = each_of(rng.uniform(0, 2 * np.pi, count), x.device)
    cos, sin, y = angle.cos(), angle.sin(), y[:, None]
    return [x * cos + y * sin, y * cos - x * sin]


def _tint(rng: np.random.Generator, batch: Tensor) -> Tensor:
    """Another saturation and white balance; now and then, as strong as a stage's lights."""
    count, device = len(batch), batch.device
    saturation = _per_picture(np.exp(rng.normal(-0.05, 0.3, count)), device)
    gains = np.exp(rng.normal(0, 1, (count, 3)) * log_uniform(rng, 0.02, 0.3, count)[:, None])
    gains = _per_picture(gains / gains.mean(1, keepdims=True), device)
    return (batch.mean(1, True).lerp(batch, saturation) * gains).clamp_(0, 1)


def _monochrome(rng: np.random.Generator, batch: Tensor) -> Tensor:
    """Mostly luma. The red channel alone is the nearest that we have to infrared."""
    weights = np.where(rng.random((len(batch), 1)) < 0.75, _LUMA, (1, 0, 0))
    return (batch * _per_picture(weights, batch.device)).sum(1, True)


def _shadow(rng: np.random.Generator, batch: Tensor) -> Tensor:
    """Darken one side of a line, with an edge from sharp to a gentle slope."""
    count, _, height, width = batch.shape
    x, y = (torch.linspace(-1, 1, length, device=batch.device) for length in (width, height))
    across, _ = _rotated_grid(rng, count, x, y)
    drawn = (
        rng.normal(0, 0.25, count),
        log_uniform(rng, 2, 40, count),
        rng.uniform(0.2, 0.85, count),
    )
    offset, sharpness, depth = each_of(drawn, batch.device)
    return batch * (1 - ((across - offset) * sharpness).sigmoid_() * depth)[:, None]


def _overexpose(rng: np.random.Generator, batch: Tensor) -> Tensor:
    return (batch * _per_picture(rng.uniform(1.1, 1.8, len(batch)), batch.device)).clamp_(max=1)


def _haze(rng: np.random.Generator, batch: Tensor) -> Tensor:
    level, share = (_per_picture(each, batch.device) for each in rng.random((2, len(batch))))
    return batch.lerp(level, 0.65 * share)


def _sharpen(rng: np.random.Generator, batch: Tensor) -> Tensor:
    smooth = functional.avg_pool2d(batch, 3, 1, 1, count_include_pad=False)
    amount = _per_picture(rng.uniform(1.3, 2.6, len(batch)), batch.device)
    return smooth.lerp(batch, amount).clamp_(0, 1)


def _noise(rng: np.random.Generator, batch: Tensor) -> Tensor:
    """Mostly of the luma, as a codec leaves it."""
    sigma = _per_picture(log_uniform(rng, 0.5, 6, len(batch)), batch.device)
    return batch + sigma * (normal_noise(rng, batch[:, :1]) + 0.3 * normal_noise(rng, batch))


def _blur(rng: np.random.Generator, batch: Tensor, widest: float) -> tuple[Tensor, np.ndarray]:
    """Gaussians that are round (defocus, low resolution) or long (motion), and their sigmas."""
    count, radius = len(batch), math.ceil(2.6 * widest)
    taps = pixel_grid(2 * radius + 1, batch.device)[0]
    along, across = _rotated_grid(rng, count, taps, taps)
    sigma, moving = rng.uniform(0.3, widest, count), rng.random(count) < _MOVING
    along = along / each_of(np.where(moving, 2.2 * sigma, sigma), batch.device)
    across = across / each_of(np.where(moving, 0.4, sigma), batch.device)
    # Examples are also made within a training step.
    with torch.autocast("cuda" if batch.is_cuda else "cpu", enabled=False):
        kernels = (-(along.square() + across.square()) / 2).flatten(1).softmax(1).view_as(along)
        padded = functional.pad(batch.transpose(0, 1), (radius,) * 4, mode="replicate")
        return functional.conv2d(padded, kernels[:, None], groups=count).transpose(0, 1), sigma
