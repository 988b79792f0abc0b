"""The paper's use of the pyramid: one face, with a blob on each eye (Behnke, sections 2 and 3)."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepyramid.pyramid.network import Layer, Pyramid, State

# In grey levels. It keeps noise in a blank picture from being raised to full contrast.
_CONTRAST_FLOOR = 2.0


class Localiser(nn.Module):
    """Each layer that sees the picture also holds outputs: its first `points` excitatory arrays.

    Args:
        pyramid: the arguments of `Pyramid`.
        steps: iterations T on a still picture.
        points: how many to locate; the right and the left eye come first.
        margin: over how many cells the contrast fades towards the picture's edges.
        cells: the input's columns and rows.
    """

    def __init__(
        self,
        pyramid: Mapping[str, Any],
        steps: int,
        points: int,
        margin: float,
        cells: Sequence[int] = (48, 36),
    ) -> None:
        super().__init__()
        self.cells = cells
        self.pyramid = Pyramid(**pyramid)
        self.steps, self.points, self.margin = steps, points, margin
        self.resolutions = sum(spec.input is not None for spec in self.pyramid.specs)
        if not 2 <= points <= min(s.excitatory for s in self.pyramid.specs[: self.resolutions]):
            raise ValueError("points must be from 2 to the excitatory arrays of a layer with input")
        self._start_quiet()

    @torch.no_grad()
    def _start_quiet(self) -> None:
        """Start values from which Rprop makes headway.

        Inhibition lags an iteration behind excitation, so loops must start with a gain under 1.
        Most cells start silent: where all are active, every weight's gradient has the sign of one
        shared oscillation. And outputs that start active are driven down to where they never learn.
        """
        for z, layer in enumerate(self.pyramid.layers):
            assert isinstance(layer, Layer)
            layer.bias.fill_(-0.5)
            for name, template in layer.links.items():
                template.start_sparse(0.7 if name == "forward" else 0.2)
            if layer.inhibition_template is not None:
                layer.inhibition_template.start_sparse(0.7)
            if z < self.resolutions:
                layer.bias[: self.points] = -0.2
                for template in layer.links.values():
                    template.weight[: self.points] *= 0.02
            if z + 1 < self.resolutions and "backward" in layer.links:
                for point in range(self.points):  # A coarse blob lights the finer one under it.
                    layer.links["backward"].weight[point, point] = 0.3

    def forward(
        self, frames: Tensor, iterations: int | None = None, state: State | None = None
    ) -> list[State]:
        """The state after each iteration, for (N, T, C, H, W) levels from 0 to 255.

        A still picture (T = 1) gets `iterations`, and a sequence one a frame. `state` is the
        last of an earlier call, to carry on from.
        """
        count, length = frames.shape[:2]
        inputs = self.inputs(frames.transpose(0, 1).flatten(0, 1))
        if length == 1:
            return self.pyramid(inputs, iterations or self.steps, state)
        states: list[State] = []
        for frame in zip(*(each.split(count) for each in inputs), strict=True):
            states += self.pyramid(frame, 1, states[-1] if states else state)
        return states

    def inputs(self, pictures: Tensor) -> list[Tensor]:
        """Framing and subsampling: (N, C, H, W) levels -> the input of each layer."""
        pictures = pictures.to(next(self.parameters()).dtype)
        spread, mean = torch.std_mean(pictures, (1, 2, 3), keepdim=True)
        down, across = (self._fade(length, pictures) for length in pictures.shape[2:])
        framed = (pictures - mean) / (spread + _CONTRAST_FLOOR) * (down[:, None] * across)
        levels = [framed.clone(memory_format=torch.channels_last)]
        while len(levels) < self.resolutions:
            levels.append(functional.avg_pool2d(levels[-1], 2))
        return levels

    def outputs(self, state: State) -> list[Tensor]:
        """(N, points, H, W) at each resolution, finest first."""
        # Sliced with the arrays last, as they are stored, or the gradient comes back reordered.
        by_cell = (layer.permute(0, 2, 3, 1) for layer in state[: self.resolutions])
        return [layer[..., : self.points].permute(0, 3, 1, 2) for layer in by_cell]

    def _fade(self, length: int, like: Tensor) -> Tensor:
        cell = torch.arange(length).to(like) + 0.5
        inside = (cell.minimum(length - cell) / self.margin).clamp(max=1)
        return (inside * torch.pi / 2).sin()
