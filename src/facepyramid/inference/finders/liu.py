"""Liu's detector: a Bayes decision on every window, at every scale, in every frame."""

from collections.abc import Iterator, Sequence
from typing import cast

import torch

from facepyramid.fpga.coarse_to_fine import Gaussians
from facepyramid.fpga.gaussian import BayesClassifier
from facepyramid.fpga.warping import moved
from facepyramid.inference.alignment import Estimate, Priors
from facepyramid.inference.finders.base import Finder
from facepyramid.inference.networks import frozen_network
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.search import Proposal, Search, peaks
from facepyramid.inference.windows import Windows
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose

_SCALE_STEP = 1.2
_MIN_LOGIT = -3.0


class LiuSearch(Search):
    def __init__(self, classifier: BayesClassifier, stride: int) -> None:
        eye_distance = classifier.size / classifier.span
        super().__init__(
            (eye_distance, eye_distance), _SCALE_STEP, classifier.size // classifier.side
        )
        self._classifier, self._stride = classifier, stride

    @torch.inference_mode()
    def propose(self, pixels: Pixels) -> Iterator[Proposal]:
        classifier = self._classifier
        if min(pixels.shape[1:]) < classifier.size:
            return
        distances = classifier.scan(torch.from_numpy(pixels).to(classifier.tau), self._stride)
        logits = classifier.logit(distances)[0].cpu().numpy()
        for cell in peaks(logits, _MIN_LOGIT):
            yield Proposal(logits.item(cell), Pose.of(*classifier.window_pose(*cell, self._stride)))


class LiuFinder(Finder):
    follows = False
    scan_stride = 1

    def __init__(self, options: Options, model: Model) -> None:
        super().__init__(options)
        self.gaussians = cast(Gaussians, frozen_network("gaussians", model, options.device))
        self.search = LiuSearch(self.gaussians.detector, self.scan_stride)

    def find(self, picture: Picture, reach: float, known: Sequence[Pose] = ()) -> list[Estimate]:
        proposals = self.search.everywhere(picture, reach, self.options.max_roll)
        return self.faces(picture, [Estimate.of_mean_face(*each) for each in proposals], known)

    def align(
        self, picture: Picture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        """The best window of a scan about each start."""
        detector = self.gaussians.detector
        scales = torch.tensor([1 / _SCALE_STEP, 1, _SCALE_STEP]).log()
        shifts = torch.arange(-3, 4) * detector.span / detector.side
        offsets = torch.cartesian_prod(scales, torch.zeros(1), shifts, shifts)
        estimates = []
        for start in starts:
            window = Windows(picture, [start], detector, self.options.device)
            poses = moved(window.starts.expand(len(offsets), 4), offsets.to(window.starts))
            logit, best = detector.logits_at(window.pixels, poses).max(0)
            estimates.append(
                Estimate.of_mean_face(logit.item(), *window.in_picture(poses[best, None]))
            )
        return estimates
