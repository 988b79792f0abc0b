"""The small convolutional network behind the learned likelihood and the eye refiner."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# In squared grey levels. It keeps noise in a flat patch from being raised to full contrast.
_VARIANCE_FLOOR = 4.0


class PatchNet(nn.Module):
    """(N, size, size) grey levels -> (N, outputs), whatever the patch's brightness and contrast.

    Args:
        size: the patch's side in pixels.
        span: the patch's side in eye distances.
        convolutions: (channels, window, stride) of each.
        hidden: units between the convolutions and the outputs.
    """

    def __init__(
        self,
        size: int,
        span: float,
        convolutions: Sequence[Sequence[int]],
        hidden: int,
        outputs: int,
    ) -> None:
        super().__init__()
        self.size, self.span = size, span
        layers: list[nn.Module] = []
        channels, side = 1, size
        for width, window, stride in convolutions:
            layers += [nn.Conv2d(channels, width, window, stride, (window - 1) // 2), nn.ReLU(True)]
            channels, side = width, (side + (window - 1) // 2 * 2 - window) // stride + 1
        self.convolutions = nn.Sequential(*layers)
        self.hidden = nn.Linear(channels * side * side, hidden)
        self.head = nn.Linear(hidden, outputs)
        for layer in (*layers, self.hidden):
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight)
        with torch.no_grad():
            self.head.weight *= 0.1

    def forward(self, patches: Tensor) -> Tensor:
        dtype = self.head.weight.dtype
        patches = functional.layer_norm(patches.to(dtype), (self.size,) * 2, eps=_VARIANCE_FLOOR)
        # Channels last throughout: a change of layout makes the backward pass much slower.
        maps = self.convolutions(patches[..., None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        hidden = self.hidden(maps.flatten(1))
        # Without the normalisation, nine in ten of these units die early in training.
        features = functional.layer_norm(hidden, hidden.shape[1:]).relu()
        # Mixed precision would round the outputs more coarsely than the errors that we measure.
        with torch.autocast(patches.device.type, enabled=False):
            return self.head(features.to(dtype))
