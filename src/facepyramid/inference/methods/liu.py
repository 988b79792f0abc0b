"""Liu's detector: a Bayes decision on every window, at every scale, in every frame."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
import torch

from facepyramid.fpga.coarse_to_fine import Gaussians
from facepyramid.fpga.gaussian import BayesClassifier
from facepyramid.fpga.warping import moved
from facepyramid.inference.detection.autograd import Windows, in_batches
from facepyramid.inference.detection.detections import Detection, Detections
from facepyramid.inference.detection.search import Proposals, Search, peaks
from facepyramid.inference.methods.base import Method
from facepyramid.inference.networks import frozen_network
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracking.stream import Stream
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose

_SCALE_STEP = 1.2
_MIN_LOGIT = -3.0
# Step 6: a method that follows faces scans after this many frames, or seconds if that is sooner.
_SCAN_FRAMES, _SCAN_SECONDS = 10, 1.0


class LiuSearch(Search):
    def __init__(self, classifier: BayesClassifier, stride: int) -> None:
        eye_distance = classifier.size / classifier.span
        super().__init__(
            (eye_distance, eye_distance), _SCALE_STEP, classifier.size // classifier.side
        )
        self._classifier, self._stride = classifier, stride

    def propose(self, pixels: Pixels) -> Iterator[Proposals]:
        for tile in pixels:
            found = self._scan(tile)
            yield found.logit, found.centre, found.axis

    @torch.inference_mode()
    def _scan(self, tile: Pixels) -> Detections:
        classifier = self._classifier
        if min(tile.shape) < classifier.size:
            return Detections.at([])
        distances = classifier.scan(torch.from_numpy(tile[None]).to(classifier.tau), self._stride)
        logits = classifier.logit(distances)[0].cpu().numpy()
        chosen = peaks([logits], _MIN_LOGIT)
        cells = np.transpose(np.unravel_index(chosen, logits.shape)).tolist()
        poses = [
            Pose.of(*classifier.window_pose(row, column, self._stride)) for row, column in cells
        ]
        return Detections.at(poses, logits.ravel()[chosen])


class LiuMethod(Method):
    scan_stride = 1

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self.gaussians = cast(Gaussians, frozen_network("gaussians", model, options.device))
        self.search = LiuSearch(self.gaussians.detector, self.scan_stride)

    def scan(self, pictures: Sequence[Picture]) -> Detections:
        return self.search(pictures, self.tiles(self.search, pictures))

    def find(self, pictures: Sequence[Picture], known: Sequence[Detection] = ()) -> Detections:
        return self.faces(pictures, self.scan(pictures), self.least_logit, known).with_mean_face()

    def align(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        return in_batches(self._best_windows, pictures, starts)

    def stream(self) -> Stream:
        return ScanningStream(self, follows=False)

    def windows(self, picture: Picture, poses: Sequence[Pose]) -> Windows:
        return Windows(picture, poses, self.gaussians.detector, self.options.device)

    def _best_windows(self, picture: Picture, starts: Detections) -> Detections:
        """The best of a scan about each start."""
        detector = self.gaussians.detector
        scales = torch.tensor([1 / _SCALE_STEP, 1, _SCALE_STEP]).log()
        shifts = torch.arange(-3, 4) * detector.span / detector.side
        offsets = torch.cartesian_prod(scales, torch.zeros(1), shifts, shifts)
        ends, logits = [], []
        for start in starts.poses:
            window = self.windows(picture, [start])
            poses = moved(window.starts.expand(len(offsets), 4), offsets.to(window.starts))
            logit, best = detector.logits_at(window.pixels, poses).max(0)
            ends += window.in_picture(poses[best, None])
            logits.append(logit.item())
        return Detections.at(ends, logits).with_mean_face()


class ScanningStream(Stream):
    """Scans the whole frame: every time, or now and then if it `follows` faces in between."""

    def __init__(self, method: LiuMethod, follows: bool = True) -> None:
        self._method, self.follows = method, follows
        self._frames, self._scanned_at = 0, -math.inf

    def search(
        self, frame: Picture, time: float, known: Sequence[Detection], lost: Sequence[Detection]
    ) -> list[Detection]:
        self._frames += 1
        if self.follows and self._frames < _SCAN_FRAMES and time - self._scanned_at < _SCAN_SECONDS:
            return []
        self._frames, self._scanned_at = 0, time
        return list(self._method.find([frame], known))

    def follow(
        self, frame: Picture, expected: Sequence[Detection], ids: Sequence[int]
    ) -> list[Detection]:
        return list(self._method.align([frame], Detections.of(expected)))
