"""A pyramid that proposes any number of faces."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepyramid.networks.levels import compressed, with_channels
from facepyramid.pyramid.network import Pyramid, State
from facepyramid.pyramid.templates import Template

_FACELESS_LOGIT = -4.0
# In grey levels. It keeps noise in flat regions from being raised to full contrast.
_CONTRAST_FLOOR = 3.0
_MEAN_ROOT, _ROOT_GAIN = 10.0, 0.4


class Proposer(nn.Module):
    """Reads five values off each cell of some layers: the logit that a face is centred there, and
    the `Offset` from the cell's `cell_pose` to that face.

    Args:
        pyramid: the arguments of `Pyramid`.
        steps: iterations T.
        output_layers: the layers that are read. Each covers one octave of face size.
        square_root: the pyramid sees the root of the levels, which costs far less than removing
            the local mean and contrast.
    """

    def __init__(
        self,
        pyramid: Mapping[str, Any],
        steps: int,
        output_layers: Sequence[int],
        square_root: bool = False,
    ) -> None:
        super().__init__()
        self.pyramid = Pyramid(**pyramid)
        self.steps, self.output_layers = steps, list(output_layers)
        specs = self.pyramid.specs
        self.channels, self.square_root = specs[0].input_channels, square_root
        self.strides = [specs[0].input_stride << z for z in output_layers]
        self.multiple = specs[0].input_stride << (len(specs) - 1)
        self.readouts = nn.ModuleList(
            Template(5, 1, gain=0.1, **specs[z].kinds) for z in output_layers
        )
        bias = torch.tensor([_FACELESS_LOGIT, 0, 0, 0, 0])
        self.readout_bias = nn.Parameter(bias.repeat(len(output_layers), 1))

    def forward(self, pictures: Tensor, iterations: int | None = None) -> list[Tensor]:
        """(N, H, W) grey levels or (N, H, W, 3) RGB, sides divisible by `multiple` ->
        (N, 5, H / s, W / s) for each stride s, after the last iteration."""
        return self._read(self._states(pictures, iterations)[-1])

    def unroll(self, pictures: Tensor, iterations: int | None = None) -> list[list[Tensor]]:
        """The outputs after each iteration."""
        return list(map(self._read, self._states(pictures, iterations)))

    def _states(self, pictures: Tensor, iterations: int | None) -> list[State]:
        levels = with_channels(pictures, self.channels).to(self.readout_bias.dtype)
        if self.square_root:
            planes = ((compressed(levels) - _MEAN_ROOT) * _ROOT_GAIN).permute(0, 3, 1, 2)
        else:
            planes = _channels_last(normalise_contrast(levels.permute(0, 3, 1, 2)))
        return self.pyramid([planes], iterations or self.steps)

    def _read(self, state: State) -> list[Tensor]:
        readouts = zip(self.output_layers, self.readouts, self.readout_bias, strict=True)
        return [readout(state[z], bias) for z, readout, bias in readouts]


def normalise_contrast(pictures: Tensor) -> Tensor:
    """Remove the local mean and contrast, over about 12 pixels, from (N, C, H, W) levels."""
    detail = pictures - _local_mean(pictures)
    return detail / (_local_mean(detail.abs()) + _CONTRAST_FLOOR)


def _channels_last(planes: Tensor) -> Tensor:
    """With one channel the strides are ambiguous, and a convolution may choose the slow layout."""
    if torch.compiler.is_exporting() or planes.shape[1] > 1:
        return planes
    return planes[:, 0, ..., None].permute(0, 3, 1, 2)


def _local_mean(pictures: Tensor) -> Tensor:
    # At a quarter of the resolution: a full-resolution box filter costs more than the pyramid.
    coarse = functional.avg_pool2d(pictures, 4)
    coarse = functional.avg_pool2d(coarse, 3, 1, 1, count_include_pad=False)
    return functional.interpolate(coarse, scale_factor=4.0, mode="bilinear")
