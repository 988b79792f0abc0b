"""Muon for convolutions and hidden layers, and Adam for the rest.

K. Jordan et al., "Muon: an optimizer for hidden layers in neural networks", 2024.
`torch.optim.Muon` takes only matrices, and leaves the other parameters to a second optimiser.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
# A weight with fewer rows, such as an output layer's, is left to Adam: its rows should not be
# forced to move equally.
_MIN_ROWS = 17


class Muon(torch.optim.AdamW):
    """Steps along the orthogonalised momentum, scaled to the size of an Adam step so that one
    learning rate serves both kinds of parameter."""

    def __init__(self, params: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        params = list(params)
        hidden = [p for p in params if p.ndim > 1 and len(p) >= _MIN_ROWS]
        others = [p for p in params if not any(p is each for each in hidden)]
        groups = [{"params": others, "weight_decay": 0.0}, {"params": hidden, "momentum": 0.95}]
        super().__init__(groups, lr, (0.9, 0.99), weight_decay=weight_decay, fused=True)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        group = self.param_groups[1]
        for weight in group["params"]:
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:
                state["step"], state["momentum"] = torch.zeros(()), torch.zeros_like(weight)
            state["momentum"].lerp_(weight.grad, 1 - group["momentum"])
            nesterov = weight.grad.lerp(state["momentum"], group["momentum"]).flatten(1)
            update = _orthogonalised(nesterov).reshape(weight.shape)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update, alpha=group["lr"] * 0.2 * max(nesterov.shape) ** 0.5)
            weight.grad = None  # Adam skips it.
        super().step()
        return loss


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    x = (matrix / matrix.norm().clamp(min=1e-7)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
