"""Park's procedure (section 2.6): Liu's detector proposes, and FPGA refines and follows."""

from collections.abc import Sequence

from facepyramid.errors import InputError
from facepyramid.fpga.coarse_to_fine import SCAN_STRIDE, STEPS_FROM_SCAN
from facepyramid.inference.alignment import Estimate, Priors
from facepyramid.inference.finders.base import distinct_starts
from facepyramid.inference.finders.liu import LiuFinder
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracks import Track
from facepyramid.inference.windows import Windows
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

_STEPS_TO_FOLLOW = 0, 4  # A followed face starts nearer still than a scan's find.
_BATCH = 256


class ParkFinder(LiuFinder):
    follows = True
    scan_stride = SCAN_STRIDE

    def __init__(self, options: Options, model: Model) -> None:
        if options.ascent == "gauss_newton":
            raise InputError("the park model climbs by autograd; leave ascent unset")
        super().__init__(options, model)

    def find(self, picture: Picture, reach: float, known: Sequence[Pose] = ()) -> list[Estimate]:
        proposals = self.search.everywhere(picture, reach, self.options.max_roll)
        starts = distinct_starts(proposals, known)
        return self.faces(picture, self._climb(picture, starts, None, STEPS_FROM_SCAN), known)

    def align(
        self, picture: Picture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        return self._climb(picture, starts, priors, None)

    def follow(self, frame: Picture, tracks: Sequence[Track]) -> list[Estimate]:
        priors = [track.expectation() for track in tracks]
        estimates = self._climb(frame, [prior.pose for prior in priors], priors, _STEPS_TO_FOLLOW)
        # A face that has just moved out of the fine basin may still lie in the coarse one.
        lost = [
            n
            for n, track in enumerate(tracks)
            if not track.hidden and not self.is_sure(track.evidence_with(estimates[n]))
        ]
        again = self.align(frame, [priors[n].pose for n in lost], [priors[n] for n in lost])
        for n, estimate in zip(lost, again, strict=True):
            estimates[n] = estimate
        return estimates

    def _climb(
        self,
        picture: Picture,
        starts: Sequence[Pose],
        priors: Priors | None,
        steps: tuple[int, int] | None,
    ) -> list[Estimate]:
        estimates: list[Estimate] = []
        for first in range(0, len(starts), _BATCH):
            batch = slice(first, first + _BATCH)
            windows = Windows(picture, starts[batch], self.gaussians.detector, self.options.device)
            prior = windows.prior(priors and priors[batch])
            arguments = windows.pixels, windows.starts, prior
            if steps:
                ends = self.gaussians.climb(*arguments, steps).poses[-1]
            else:
                ends = self.gaussians.climb_from_afar(*arguments)
            logits = self.gaussians.fine.logits_at(windows.pixels, ends)
            estimates += map(Estimate.of_mean_face, logits.tolist(), windows.in_picture(ends))
        return estimates
