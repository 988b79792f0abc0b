"""FPGA on the paper's Gaussians, and two remedies for the local maxima that it reports."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from facepyramid.fpga.ascent import Trajectory, ascend, trace_ascent
from facepyramid.fpga.gaussian import BayesClassifier, GaussianLikelihood
from facepyramid.fpga.prior import MarkovPrior
from facepyramid.fpga.warping import moved

# Park's scan and the climb after it, which the fit must share with the finder. FPGA makes up for
# the coarse grid, whose finds lie within the fine Gaussian's basin.
SCAN_STRIDE, STEPS_FROM_SCAN = 2, (0, 8)
# In eye distances: the first coarse and fine step, and where the rival starts lie.
_FIRST_STEPS = 0.2, 0.06
_RIVALS = (0, 0), (0.2, 0.2), (0.2, -0.2), (-0.2, 0.2), (-0.2, -0.2)


class Gaussians(nn.Module):
    """All that Liu's, Park's and Verma's methods fit.

    Attributes:
        detector: Liu's, for faces as far out of line as a scan leaves them.
        coarse: blurred and wide, for FPGA's first steps: its basin is wider.
        fine: for its last steps, and for the face probability where they end.
        alpha: eq. 10's fixed step size. With it, as in the paper, every step is on `fine`.
    """

    def __init__(
        self,
        detector: Mapping[str, Any],
        coarse: Mapping[str, Any],
        fine: Mapping[str, Any],
        alpha: float | None = None,
    ) -> None:
        super().__init__()
        if detector.get("linear"):
            raise ValueError("the detector is Liu's, whose features are not linear")
        self.alpha = alpha
        self.detector = BayesClassifier(**detector)
        self.coarse = GaussianLikelihood(**coarse)
        self.fine = BayesClassifier(**fine)

    def climb(
        self,
        pictures: Tensor,
        poses: Tensor,
        prior: MarkovPrior | None = None,
        steps: tuple[int, int] = (6, 9),
    ) -> Trajectory:
        """The fine stage of FPGA, after a coarse one unless the first of `steps` is 0."""
        if self.alpha:
            return trace_ascent(self.fine, pictures, poses, prior, sum(steps), alpha=self.alpha)
        if steps[0]:
            poses = ascend(self.coarse, pictures, poses, prior, steps[0], _FIRST_STEPS[0])
        return trace_ascent(self.fine, pictures, poses, prior, steps[1], _FIRST_STEPS[1])

    def climb_from_afar(
        self, pictures: Tensor, poses: Tensor, prior: MarkovPrior | None = None
    ) -> Tensor:
        """Where the best of five climbs ends: from each of the (N, 4) poses, and from about it."""
        count, shifts = len(_RIVALS), poses.new_tensor([(0, 0, *each) for each in _RIVALS])
        starts = moved(poses.repeat(count, 1), shifts.repeat_interleave(len(poses), 0))
        if prior:
            sigma = torch.as_tensor(prior.sigma).to(poses).expand(len(poses))
            prior = MarkovPrior(prior.previous.repeat(count, 1), sigma.repeat(count))
        last = self.climb(pictures.expand(len(poses), -1, -1).repeat(count, 1, 1), starts, prior)
        best = last.log_posterior[-1].view(count, -1).argmax(0)
        return last.poses[-1].view(count, -1, 4)[best, torch.arange(len(poses))]
