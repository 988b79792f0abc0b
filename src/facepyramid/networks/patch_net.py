"""The small convolutional network behind the learned likelihood and the eye refiner."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepyramid.networks.heads import columns
from facepyramid.networks.levels import compressed, with_channels

# Of the levels, and of their roots. They keep noise in a flat patch from reaching full contrast.
_VARIANCE_FLOOR, _ROOT_FLOOR = 4.0, 0.02
_RESIDUAL_GAIN = 0.3


class PatchNet(nn.Module):
    """(N, size, size) grey levels or (N, size, size, 3) RGB -> (N, width) for each of `heads`,
    whatever the patch's brightness and contrast.

    Args:
        size: the patch's side in pixels.
        span: the patch's side in eye distances.
        convolutions: (channels, window, stride) of each.
        hidden: units between the convolutions and the outputs.
        heads: names from `facepyramid.networks.heads`.
        channels: 3 for colour. Such a network takes grey patches too.
        residual: a convolution that keeps its input's shape adds to that input.
        square_root: of the levels first, which keeps a dark face legible before a bright wall.
    """

    def __init__(
        self,
        size: int,
        span: float,
        convolutions: Sequence[Sequence[int]],
        hidden: int,
        heads: Sequence[str],
        channels: int = 1,
        residual: bool = False,
        square_root: bool = False,
    ) -> None:
        super().__init__()
        self.size, self.span, self.channels = size, span, channels
        self.square_root, self.columns = square_root, columns(heads)
        layers: list[nn.Module] = []
        side = size
        for width, window, stride in convolutions:
            padding = (window - stride + 1) // 2
            adds = residual and (width, stride, window % 2) == (channels, 1, 1)
            layer = (_Residual if adds else nn.Conv2d)(channels, width, window, stride, padding)
            nn.init.kaiming_normal_(layer.weight).data.mul_(_RESIDUAL_GAIN if adds else 1)
            layers += [layer, nn.ReLU(True)]
            channels, side = width, (side + 2 * padding - window) // stride + 1
        self.convolutions = nn.Sequential(*layers)
        self.hidden = nn.Linear(channels * side * side, hidden)
        self.head = nn.Linear(hidden, max(each.stop for each in self.columns.values()))
        nn.init.kaiming_normal_(self.hidden.weight)
        self.head.weight.data.mul_(0.1)

    def forward(self, patches: Tensor) -> dict[str, Tensor]:
        dtype = self.head.weight.dtype
        patches = with_channels(patches, self.channels).to(dtype)
        if self.square_root:
            patches = functional.layer_norm(compressed(patches), patches.shape[1:], eps=_ROOT_FLOOR)
        else:
            patches = functional.layer_norm(patches, patches.shape[1:], eps=_VARIANCE_FLOOR)
        # Channels last throughout: a change of layout makes the backward pass much slower.
        maps = self.convolutions(patches.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        hidden = self.hidden(maps.flatten(1))
        # Without the normalisation, nine in ten of these units die early in training.
        features = functional.layer_norm(hidden, hidden.shape[1:]).relu()
        # Mixed precision would round the outputs more coarsely than the errors that we measure.
        with torch.autocast(patches.device.type, enabled=False):
            rows = self.head(features.to(dtype))
        widths = [each.stop - each.start for each in self.columns.values()]
        return dict(zip(self.columns, rows.split(widths, 1), strict=True))


class _Residual(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        return input + super().forward(input)
