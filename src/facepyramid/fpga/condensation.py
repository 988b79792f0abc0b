"""Condensation, as Verma, Schmid and Mikolajczyk (2003) follow a face: the paper's baseline."""

from collections.abc import Callable

import torch
from torch import Tensor

from facepyramid.fpga.warping import moved

# Zero-order prediction: a sample stays where it was, give or take this much log scale, roll, x
# and y. Roll is not followed.
_DIFFUSION = 0.03, 0.0, 0.09, 0.09


def condense(
    samples: Tensor, weights: Tensor, logit: Callable[[Tensor], Tensor], random: torch.Generator
) -> tuple[Tensor, Tensor]:
    """One frame of factored sampling: draw by weight, diffuse, and weigh by the odds of a face.

    Args:
        samples: (S, 4) poses, on the CPU.
        weights: (S,), which sum to 1.
        logit: (S, 4) poses -> (S,) log odds of a face in this frame.

    Returns:
        The new samples and their weights.
    """
    drawn = samples[torch.multinomial(weights, len(samples), replacement=True, generator=random)]
    predicted = moved(drawn, torch.randn(drawn.shape, generator=random) * torch.tensor(_DIFFUSION))
    return predicted, logit(predicted).softmax(0)
