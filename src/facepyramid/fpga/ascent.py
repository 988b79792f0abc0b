"""Eqs. 9 and 10, with autograd in place of the analytic gradient of eqs. 11 to 22.

Two departures. The objective is the logarithm of the paper's, which has the same maxima and does
not underflow. And the step size α is found for each face as it goes, since no one value suits
every likelihood: a step that improves the objective is kept and the next is longer; any other is
undone and the next is shorter. `trace_ascent` can keep α fixed instead.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from facepyramid.fpga.likelihood import Likelihood
from facepyramid.fpga.prior import MarkovPrior
from facepyramid.fpga.warping import moved, warp

_GROW, _SHRINK = 1.2, 0.5
# In eye distances. So long a fixed step has lost the face, and longer ones overflow the pose.
_LONGEST = 4.0


class Trajectory(NamedTuple):
    """An ascent's start, and where it stood after each step."""

    poses: Tensor  # (steps + 1, N, 4)
    log_posterior: Tensor  # (steps + 1, N)


def log_posterior(
    likelihood: Likelihood, pictures: Tensor, poses: Tensor, prior: MarkovPrior | None = None
) -> Tensor:
    """Eq. 9's objective, log p(pose | last pose) + log p(z | face), as (N,)."""
    value = likelihood.log_likelihood(warp(pictures, poses, likelihood.size, likelihood.span))
    return value if prior is None else value + prior.log_density(poses)


def ascend(
    likelihood: Likelihood,
    pictures: Tensor,
    poses: Tensor,
    prior: MarkovPrior | None = None,
    steps: int = 15,
    step_size: float = 0.1,
    differentiable: bool = False,
) -> Tensor:
    """Climb from each pose to the most face-like one near it. The objective never falls.

    Args:
        pictures: grey levels, as `warp` takes them.
        poses: (N, 4) scale, roll, x, y to start from.
        step_size: the first step's length, in eye distances.
        differentiable: keep the graph of every step, so that the result can be differentiated by
            the pictures, the starts, the prior and the likelihood's parameters. Which steps were
            kept counts as constant. Without it, the result is detached from them all.

    Returns:
        (N, 4) poses.
    """
    return trace_ascent(likelihood, pictures, poses, prior, steps, step_size, differentiable).poses[
        -1
    ]


@torch.inference_mode(False)
@torch.enable_grad()
def trace_ascent(
    likelihood: Likelihood,
    pictures: Tensor,
    poses: Tensor,
    prior: MarkovPrior | None = None,
    steps: int = 15,
    step_size: float = 0.1,
    differentiable: bool = False,
    alpha: float | None = None,
) -> Trajectory:
    """As `ascend`, but it returns every step. With `alpha`, each step is that times the gradient,
    as in eq. 10, and is kept even if the objective falls."""

    def evaluate(at: Tensor, is_last: bool = False) -> tuple[Tensor, Tensor]:
        if is_last:  # No step will follow its gradient.
            with torch.set_grad_enabled(differentiable):
                return log_posterior(likelihood, pictures, at, prior), torch.zeros_like(at)
        # The gradient is taken in the face's own frame, where the four parameters are alike.
        offsets = torch.zeros_like(at, requires_grad=True)
        value = log_posterior(likelihood, pictures, moved(at, offsets), prior)
        (gradient,) = torch.autograd.grad(value.sum(), offsets, create_graph=differentiable)
        return value if differentiable else value.detach(), gradient

    if not differentiable:  # Copies, since autograd refuses tensors made in inference mode.
        pictures, poses = pictures.detach().clone(), poses.detach().clone()
    value, gradient = evaluate(poses)
    length = torch.full_like(poses[:, :1], step_size)
    history = [(poses, value)]
    for step in range(1, steps + 1):
        if alpha:
            change = (alpha * gradient).clamp(-_LONGEST, _LONGEST)
        else:
            change = length * torch.nn.functional.normalize(gradient)
        trial = moved(poses, change)
        trial_value, trial_gradient = evaluate(trial, step == steps)
        better = (trial_value.isfinite() if alpha else trial_value > value)[:, None]
        poses, value = trial.where(better, poses), trial_value.where(better[:, 0], value)
        gradient = trial_gradient.where(better, gradient)
        length = length * torch.where(better, _GROW, _SHRINK)
        history.append((poses, value))
    return Trajectory(*map(torch.stack, zip(*history, strict=True)))
