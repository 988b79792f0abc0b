"""The pyramid's other task: removing noise and filling in what is covered.

S. Behnke, "Learning Iterative Image Reconstruction in the Neural Abstraction Pyramid", 2001, as the
face paper cites it. The network and its data are ours.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from facepyramid.pyramid.network import Layer, Pyramid

# The input gets mean 0 and this gain, or the layers above the first start silent.
_GAIN = 3.0
_START_BIAS, _QUIET = 0.2, 0.1


class Restorer(nn.Module):
    """The restored picture is the lowest layer's first array, so each iteration builds on it.

    Args:
        pyramid: the arguments of `Pyramid`.
        steps: iterations T.
    """

    def __init__(self, pyramid: Mapping[str, Any], steps: int) -> None:
        super().__init__()
        self.pyramid, self.steps = Pyramid(**pyramid), steps
        self._start_quiet()

    @torch.no_grad()
    def _start_quiet(self) -> None:
        """The output starts as an even grey, and every cell as active. Loops start weak: a layer
        that only disturbs the output is silenced before it has learned anything."""
        for z, layer in enumerate(self.pyramid.layers):
            assert isinstance(layer, Layer)
            layer.bias.fill_(_START_BIAS)
            for name, template in layer.links.items():
                if name in ("lateral", "backward"):
                    template.weight.mul_(_QUIET)
                if z == 0:
                    template.weight[0].mul_(_QUIET)

    def forward(self, pictures: Tensor, iterations: int | None = None) -> Tensor:
        """(N, H, W) from 0 to 1 -> (iterations, N, H, W) restored ones."""
        centred = (pictures - pictures.mean((1, 2), True)).to(next(self.parameters())) * _GAIN
        planes = centred[..., None].permute(0, 3, 1, 2)  # channels last
        inputs = [planes for spec in self.pyramid.specs if spec.input]
        states = self.pyramid(inputs, iterations or self.steps)
        return torch.stack([state[0][:, 0] for state in states])
