"""The values that a network's convolutions see and give, from which export chooses its 8-bit
steps. A checkpoint holds these few numbers, so export needs no data."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

# For each convolution in the order of calling: its weight's `shape`, and the least and the greatest
# `input`, (2,), and `output` of each channel, (2, channels).
Ranges = list[dict[str, Tensor]]

# The rare values past this share are clipped, for finer steps in all the others.
_KEPT = 0.99999


def measure_ranges(network: nn.Module, pixels: Tensor) -> Ranges:
    with (
        torch.no_grad(),
        torch.autocast(pixels.device.type, enabled=False),
        torch.compiler.set_stance("force_eager"),
        _Watch() as watch,
    ):
        network(pixels)
    return watch.ranges


class _Watch(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.ranges: Ranges = []

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: Any,
        arguments: Sequence[Any] = (),
        keywords: dict[str, Any] | None = None,
    ) -> Any:
        result = function(*arguments, **keywords or {})
        if function is functional.conv2d:
            channels = result.transpose(0, 1).flatten(1)
            ends = {"input": _ends(arguments[0].flatten()), "output": _ends(channels)}
            self.ranges.append(ends | {"shape": torch.tensor(arguments[1].shape)})
        return result


def _ends(values: Tensor) -> Tensor:
    count = 1 + int(values.shape[-1] * (1 - _KEPT))
    ends = [values.topk(count, largest=largest).values[..., -1] for largest in (False, True)]
    return torch.stack(ends).float().cpu()
