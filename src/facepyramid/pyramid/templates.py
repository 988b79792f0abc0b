"""Weight templates: the links that all cells of a feature array share (Behnke, section 3.1)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# An int is a local square window. (height, width) is a window over a whole layer.
Window = int | Sequence[int]
Size = tuple[int, int]

_SPARSENESS = 6


class Template(nn.Module):
    """Links from a window of source arrays to `targets` arrays at the same or a lower resolution.

    The first `excitatory` source arrays have weights >= 0 and the next `inhibitory` ones <= 0.
    `free` sources are inputs, whose weights have any sign. The weight is (targets, sources, h, w).
    """

    signs: Tensor

    def __init__(
        self,
        targets: int,
        window: Window,
        *,
        excitatory: int = 0,
        inhibitory: int = 0,
        free: int = 0,
        stride: int = 1,
        gain: float = 1.0,
    ) -> None:
        super().__init__()
        self.stride, self.is_local = stride, isinstance(window, int)
        signs = torch.tensor([1.0] * excitatory + [-1.0] * inhibitory + [0.0] * free)
        self.register_buffer("signs", signs[:, None, None], persistent=False)
        shape = (window, window) if isinstance(window, int) else tuple(window)
        weight = torch.randn(targets, len(signs), *shape)
        fan_in = weight[0].numel()
        if free:
            weight *= gain / fan_in**0.5
        elif inhibitory:
            # Inhibition starts as strong as excitation, so that activity neither dies nor explodes.
            weight = weight.abs() * self.signs * gain / fan_in**0.5
            excitation = weight[:, :excitatory].sum((1, 2, 3), keepdim=True)
            weight[:, excitatory:] *= -excitation / weight[:, excitatory:].sum((1, 2, 3), True)
        else:
            weight = weight.abs() * gain / fan_in
        self.weight = nn.Parameter(weight)

    def forward(
        self, source: Tensor, bias: Tensor | None = None, weight: Tensor | None = None
    ) -> Tensor:
        """(N, sources, H, W) -> (N, targets, H / stride, W / stride). `weight` stands in for the
        template's own, when a layer has joined it with others."""
        weight = self.weight if weight is None else weight
        if self.is_local:
            padding = (weight.shape[2] - self.stride) // 2
            return functional.conv2d(source, weight, bias, self.stride, padding)
        return functional.linear(_by_cell(source), _by_cell(weight), bias)[:, :, None, None]

    def from_uniform(
        self, values: Tensor, size: Size, bias: Tensor | None, weight: Tensor
    ) -> Tensor:
        """The response to arrays that hold `values` (sources,) everywhere, also past their border.
        It broadcasts to (targets, *size)."""
        return functional.linear(values, weight.sum((2, 3)), bias)[:, None, None]

    @property
    def fan_in(self) -> int:
        """How many of the weights lead into one cell."""
        return self.weight[0].numel()

    @torch.no_grad()
    def start_sparse(self, strength: float) -> None:
        """Redraw the signed weights: a few strong ones among many near 0. Those of each sign
        that lead into a cell add up to `strength`."""
        total = strength * self.weight[0].numel() / self.fan_in
        for sign in (1, -1):
            sources = self.signs.flatten() == sign
            drawn = torch.randn_like(self.weight[:, sources]).abs() ** _SPARSENESS
            self.weight[:, sources] = sign * total * drawn / drawn.sum((1, 2, 3), keepdim=True)

    @torch.no_grad()
    def keep_signs(self) -> None:
        """Project the weights back to their allowed signs."""
        self.weight.masked_fill_(self.weight * self.signs < 0, 0)


class BackwardTemplate(Template):
    """Links from the layer above. A window of 2 gives each of the 2x2 cells under a source cell
    its own weight, a window of 1 gives them the same, and a whole-layer window fans out from a
    layer of one cell."""

    @property
    def fan_in(self) -> int:
        return self.weight.shape[1]

    def forward(
        self, source: Tensor, bias: Tensor | None = None, weight: Tensor | None = None
    ) -> Tensor:
        weight = self.weight if weight is None else weight
        if weight.shape[2:] == (1, 1):
            response = functional.conv2d(source, weight, bias)
            return functional.interpolate(response, scale_factor=2.0)
        if self.is_local:
            return functional.conv_transpose2d(source, weight.transpose(0, 1), bias, stride=2)
        cells = weight.permute(2, 3, 0, 1)
        response = functional.linear(source.flatten(1), cells.flatten(0, 2))
        response = response.unflatten(1, cells.shape[:3])
        return (response if bias is None else response + bias).permute(0, 3, 1, 2)

    def from_uniform(
        self, values: Tensor, size: Size, bias: Tensor | None, weight: Tensor
    ) -> Tensor:
        height, width = weight.shape[2:]
        if (height, width) == (1, 1):
            return super().from_uniform(values, size, bias, weight)
        pattern = self(values[None, :, None, None], bias, weight)[0]
        return pattern.tile(1, size[0] // height, size[1] // width)


def _by_cell(arrays: Tensor) -> Tensor:
    """(N, C, H, W) -> (N, H W C), which copies nothing when channels are stored last."""
    return arrays.permute(0, 2, 3, 1).flatten(1)


def keep_signs(module: nn.Module) -> None:
    """Project every template in `module`. Call it after each optimiser step."""
    for template in module.modules():
        if isinstance(template, Template):
            template.keep_signs()
