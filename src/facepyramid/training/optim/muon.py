"""Muon for convolutions and hidden layers, and Adam for the rest.

K. Jordan et al., "Muon: an optimizer for hidden layers in neural networks", 2024.
`torch.optim.Muon` takes only matrices, and leaves the other parameters to a second optimiser.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ROWS_IN_UNNAMED_STATE = 17


class Muon(torch.optim.AdamW):
    """Steps along the orthogonalised momentum, scaled to the size of an Adam step so that one
    learning rate serves both kinds of parameter.

    The `output_layers`, by a part of their names, are left to Adam: their rows should not be
    forced to move equally.
    """

    def __init__(
        self,
        params: Iterable[tuple[str, Tensor]],
        lr: float,
        weight_decay: float,
        output_layers: Sequence[str] = ("head", "readouts", "readout_bias"),
    ) -> None:
        named = dict(params)
        self._parameters = list(named.values())
        hidden = {
            n: p for n, p in named.items() if p.ndim > 1 and not {*n.split(".")} & {*output_layers}
        }
        others = [p for name, p in named.items() if name not in hidden]
        groups = [
            {"params": others, "weight_decay": 0.0},
            {
                "params": list(hidden.values()),
                "momentum": 0.95,
                "output_layers": list(output_layers),
            },
        ]
        super().__init__(groups, lr, (0.9, 0.99), weight_decay=weight_decay, fused=True)
        # Fused Adam would unscale float16's gradients itself, but only its own.
        self._step_supports_amp_scaling = False

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if "output_layers" not in state_dict["param_groups"][1]:  # It chose by the number of rows.
            for is_hidden, group in enumerate(self.param_groups):
                group["params"] = [
                    p
                    for p in self._parameters
                    if is_hidden == (p.ndim > 1 and len(p) >= _ROWS_IN_UNNAMED_STATE)
                ]
        super().load_state_dict(state_dict)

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
    x = matrix / matrix.norm().clamp(min=1e-7)
    # A CPU that has to emulate bfloat16 takes 20 times as long with it.
    if not x.is_cpu or torch.cpu._is_avx512_bf16_supported():
        x = x.bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
