"""p(z | face): how well a patch shows an aligned face."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from torch import Tensor
from torch.nn import functional

from facepyramid.networks.heads import LIKELIHOOD_HEADS
from facepyramid.networks.patch_net import PatchNet

# The spread of z over aligned faces, in eye distances.
_ALIGNED_SIGMA = 0.05


@runtime_checkable
class Likelihood(Protocol):
    """Anything that `ascend` can climb."""

    size: int  # the patch's side in pixels
    span: float  # the patch's side in eye distances

    def log_likelihood(self, patches: Tensor) -> Tensor:
        """(N, size, size) grey levels, or (N, size, size, 3) from colour pictures -> (N,) log
        densities, up to a constant; differentiable."""
        ...


class LearnedLikelihood(PatchNet):
    """Park's Gaussian (eq. 13) over learned features in place of linear ones: z is the patch's
    misalignment, so its mean is 0. The network also gives z's standard error, the probability
    that there is a face at all, and whichever other `heads` it is given."""

    def __init__(self, heads: Sequence[str] = LIKELIHOOD_HEADS, **architecture: Any) -> None:
        super().__init__(heads=heads, **architecture)

    def log_likelihood(self, patches: Tensor) -> Tensor:
        # The spread is fixed: with the predicted one, ascent would seek uncertain patches.
        output = self(patches)
        distance = (output["misalignment"] / _ALIGNED_SIGMA).square().sum(1)
        return functional.logsigmoid(output["face_logit"][:, 0]) - distance / 2
