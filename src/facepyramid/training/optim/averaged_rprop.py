"""Rprop for mini-batches.

As in Rprop, each weight has its own step size, and moves by it in the direction of a sign. Three
things differ:

- The sign is that of a moving average of the gradient. A fresh batch's is mostly noise.
- A step size grows while fresh gradients agree with that average and shrinks while they do not,
  both by one small factor, so that noise leaves it where it is.
- The steps are partly whitened. A layer's sources are positive and alike, so the signs of a cell's
  weights mostly agree, and their steps add up along a few directions and overshoot there. Those
  directions are damped, before the signs are taken and after.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

_DIRECTIONS_DECAY = 0.95
_LEAST_GAIN = 0.02  # so that no direction stops learning
_TINY = 1e-30


class AveragedRprop(torch.optim.Optimizer):
    """
    Args:
        lr: the first step size. The others are kept as multiples of it, so they follow a schedule.
        weight_decay: decoupled, and not of biases.
        averaging: the moving average's decay.
        eta: by which a step size grows or shrinks.
        limit: by which it may differ from `lr`.
        whitened: how many directions of a layer's sources are damped, up to a quarter of them.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float,
        weight_decay: float = 0.0,
        averaging: float = 0.9,
        eta: float = 1.03,
        limit: float = 3.0,
        whitened: int = 16,
    ) -> None:
        rule = {"averaging": averaging, "eta": eta, "limit": limit, "whitened": whitened}
        super().__init__(params, {"lr": lr, "weight_decay": weight_decay} | rule)

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    self._move(weight, weight.grad, self.state[weight], group)
        return loss

    @staticmethod
    def _move(weight: Tensor, gradient: Tensor, state: Any, group: dict[str, Any]) -> None:
        if weight.ndim > 1:
            weight.mul_(1 - group["lr"] * group["weight_decay"])
        gradient = gradient.flatten(1) if weight.ndim > 1 else gradient.reshape(-1, 1)
        if not state:
            state["average"] = torch.zeros_like(gradient)
            state["step_size"] = torch.ones_like(gradient)
        whiten = _whitening(gradient, state, min(group["whitened"], gradient.shape[1] // 4))
        gradient, average, sizes = whiten(gradient), state["average"], state["step_size"]
        agreement = gradient.sign() * average.sign()
        sizes.mul_(group["eta"] ** agreement).clamp_(1 / group["limit"], group["limit"])
        # A silent cell's average would keep its sign, and its weights would drift.
        signs = average.lerp_(gradient, 1 - group["averaging"]).sign() * (gradient != 0)
        weight.sub_(whiten(sizes * signs).view(weight.shape), alpha=group["lr"])


def _whitening(gradient: Tensor, state: Any, count: int) -> Callable[[Tensor], Tensor]:
    """Scales the `count` strongest directions of recent (cells, sources) gradients down to the
    weakest of them. Each call takes one step of subspace iteration towards those directions."""
    if count < 2:
        return lambda rows: rows
    if "directions" not in state:  # Every process must start alike.
        drawn = torch.randn(gradient.shape[1], count, generator=torch.Generator().manual_seed(0))
        state["directions"] = torch.linalg.qr(drawn.to(gradient)).Q
        state["products"] = torch.zeros_like(state["directions"])
    last = state["directions"]
    products = state["products"].lerp_(gradient.T @ (gradient @ last), 1 - _DIRECTIONS_DECAY)
    basis, triangle = torch.linalg.qr(products + _TINY * last)
    # A direction that changed its sign would cancel its own products.
    directions = state["directions"] = basis * torch.where(triangle.diagonal() < 0, -1, 1)
    variances = triangle.diagonal().abs() + _TINY
    damping = 1 - (variances.min() / variances).sqrt().clamp(min=_LEAST_GAIN)
    return lambda rows: rows - (rows @ directions * damping) @ directions.T
