"""Park's procedure (section 2.6): Liu's detector proposes, and FPGA refines and follows."""

from collections.abc import Sequence
from functools import partial

from facepyramid.errors import InputError
from facepyramid.fpga.coarse_to_fine import SCAN_STRIDE, STEPS_FROM_SCAN
from facepyramid.inference.detection.autograd import in_batches
from facepyramid.inference.detection.detections import Detection, Detections
from facepyramid.inference.methods.liu import LiuMethod, ScanningStream
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracking.stream import Stream
from facepyramid.media.images.sampling import Picture

_STEPS_TO_FOLLOW = 0, 4  # A followed face starts nearer still than a scan's find.


class ParkMethod(LiuMethod):
    scan_stride = SCAN_STRIDE

    def __init__(self, model: Model, options: Options) -> None:
        if options.ascent == "gauss_newton":
            raise InputError("the park model climbs by autograd; leave ascent unset")
        super().__init__(model, options)

    def find(self, pictures: Sequence[Picture], known: Sequence[Detection] = ()) -> Detections:
        starts = self.distinct(self.scan(pictures), self.settings.proposal_iou, known)
        found = self.align(pictures, starts, STEPS_FROM_SCAN)
        return self.faces(pictures, found, self.least_logit, known)

    def align(
        self, pictures: Sequence[Picture], starts: Detections, steps: tuple[int, int] | None = None
    ) -> Detections:
        """With these `steps` on the coarse and on the fine likelihood, or else from afar."""
        return in_batches(partial(self._climb, steps), pictures, starts)

    def stream(self) -> Stream:
        return _ParkStream(self)

    def _climb(
        self, steps: tuple[int, int] | None, picture: Picture, starts: Detections
    ) -> Detections:
        windows = self.windows(picture, starts.poses)
        arguments = windows.pixels, windows.starts, windows.prior(starts.sigma)
        if steps:
            ends = self.gaussians.climb(*arguments, steps).poses[-1]
        else:
            ends = self.gaussians.climb_from_afar(*arguments)
        logits = self.gaussians.fine.logits_at(windows.pixels, ends)
        return Detections.at(windows.in_picture(ends), logits.tolist()).with_mean_face()


class _ParkStream(ScanningStream):
    _method: ParkMethod

    def follow(
        self, frame: Picture, expected: Sequence[Detection], ids: Sequence[int]
    ) -> list[Detection]:
        starts, least = Detections.of(expected), self._method.least_logit
        found = self._method.align([frame], starts, _STEPS_TO_FOLLOW)
        # A face that has just moved out of the fine basin may still lie in the coarse one.
        lost = ((starts.logit >= least / 2) & (starts.logit + found.logit < least)).nonzero()[0]
        if len(lost):
            found[lost] = self._method.align([frame], starts[lost])
        return list(found)
