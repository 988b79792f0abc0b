"""The error of each head of a patch network. A target that is NaN costs nothing."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional


class HeadLoss(NamedTuple):
    error: Callable[[Tensor, Tensor], Tensor]  # (N, width) outputs and targets -> (N, k)
    weight: float
    is_point: bool = False  # Its weight follows the precision of the face's points.


def _absolute(output: Tensor, target: Tensor) -> Tensor:
    return (output - target).abs()


def _distance(output: Tensor, target: Tensor) -> Tensor:
    return (output - target).unflatten(1, (-1, 2)).norm(dim=2)


def _cross_entropy(output: Tensor, target: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(output, target, reduction="none")


HEAD_LOSSES = {
    "misalignment": HeadLoss(_absolute, 3.0),
    "landmarks": HeadLoss(_distance, 2.0, is_point=True),
    "log_aspect": HeadLoss(_absolute, 0.5),
    "head_pose": HeadLoss(_absolute, 1.0),
    "visibility": HeadLoss(_cross_entropy, 0.7),
    "pupil": HeadLoss(_distance, 10.0, is_point=True),
    "openness": HeadLoss(_absolute, 0.6),
    "log_blur": HeadLoss(_absolute, 0.05),
}


def head_errors(name: str, output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """(N, k) errors, which are 0 where there is no label, and (N, k) whether there is one."""
    errors = HEAD_LOSSES[name].error(output, target.nan_to_num().to(output.dtype))
    is_known = ~target[:, :: target.shape[1] // errors.shape[1]].isnan()
    return errors * is_known, is_known


def spread_loss(size: Tensor, log_sigma: Tensor) -> Tensor:
    """Fits sigma to the errors' `size`. Laplace's form, so that a wrong label cannot dominate."""
    return size.detach() * (-log_sigma).exp() + log_sigma
