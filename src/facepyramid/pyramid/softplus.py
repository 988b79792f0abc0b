"""The cells' output function."""

from typing import Any

import torch
from torch import Tensor


def softplus(net: Tensor, beta: float) -> Tensor:
    """ln(1 + exp(beta x)) / beta. On a CPU, torch's own takes a third of a training step."""
    return _Softplus.apply(net, beta)


class _Softplus(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, net: Tensor, beta: float) -> Tensor:
        ctx.save_for_backward(net)
        ctx.beta = beta
        return net.relu().sub_(net.abs().mul_(beta).sigmoid_().log_(), alpha=1 / beta)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (net,) = ctx.saved_tensors
        return (net * ctx.beta).sigmoid_().mul_(gradient), None
