"""The first-order Markov prior on a face's pose."""

from dataclasses import dataclass

from torch import Tensor

from facepyramid.fpga.warping import offsets_to


@dataclass(frozen=True)
class MarkovPrior:
    """Eq. 7: a Gaussian about the `previous` (N, 4) poses.

    The paper measures the change in raw parameters. Here it is an `Offset` (log scale, radians,
    eye distances), so that one `sigma`, a float or (N,), suits all four and faces of any size.
    """

    previous: Tensor
    sigma: float | Tensor

    def log_density(self, poses: Tensor) -> Tensor:
        """(N, 4) -> (N,), up to a constant."""
        return -offsets_to(self.previous, poses).square().sum(1) / (2 * self.sigma**2)
