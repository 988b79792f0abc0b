"""FPGA on all the candidates at once, and their calibrated score."""

from collections.abc import Callable, Sequence

import numpy as np

from facepyramid.fpga.gauss_newton import as_complex, gauss_newton_step
from facepyramid.inference.detection.detections import Detections
from facepyramid.inference.detection.patches import PatchReader
from facepyramid.inference.runtime.engine import Engine, Outputs
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import MEAN_FACE

Stage = Callable[[Sequence[Picture], Detections], Detections]

_HALF_UNMIRRORED = np.array([0.5, -0.5, -0.5, 0.5], np.float32)  # of log scale, roll, x and y


class Aligner:
    """Moves poses to the maximum of one likelihood: the model's `likelihood` or its `screen`.

    Args:
        calibration: a, b and c of the score a * face_logit + b * log_sigma + c.
        hopeless_logit: the score under which a candidate is not read again.
    """

    def __init__(
        self,
        engine: Engine,
        model: Model,
        part: str,
        calibration: tuple[float, float, float],
        hopeless_logit: float,
    ) -> None:
        self._read, self._settings = PatchReader(engine, model, part), model.detection
        self._calibration, self._hopeless_logit = calibration, hopeless_logit

    def __call__(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        """One detection for each start, by Gauss-Newton steps."""
        return self.climb(pictures, *self.step(pictures, starts)) if len(starts) else starts

    def climb(
        self, pictures: Sequence[Picture], found: Detections, is_far: np.ndarray
    ) -> Detections:
        """Go on, in place, with those that a first `step` left far from their maximum."""
        climbing = is_far.nonzero()[0]
        for _ in range(self._settings.max_readings - 1):
            if not len(climbing):
                break
            if len(climbing) == len(found):
                found, is_far = self.step(pictures, found)
            else:
                found[climbing], is_far = self.step(pictures, found[climbing])
            climbing = climbing[is_far]
        return found

    def step(self, pictures: Sequence[Picture], at: Detections) -> tuple[Detections, np.ndarray]:
        """What one reading says, and whether another is worth its time."""
        heads = self._read(pictures, at.picture, at.centre, at.axis)
        z, logit = heads["misalignment"], self._score(heads)
        marks, log_aspect = heads.get("landmarks"), heads.get("log_aspect")
        if marks is not None:
            marks = at.centre[:, None] + at.axis[:, None] * (as_complex(marks) + MEAN_FACE)
        found = Detections(
            at.picture,
            *gauss_newton_step(at.centre, at.axis, z),
            logit,
            np.exp(heads["log_sigma"][:, 0]),
            marks,
            None if log_aspect is None else log_aspect[:, 0],
            heads.get("head_pose"),
            heads.get("visibility"),
        )
        is_far = np.vecdot(z, z) > self._settings.converged**2
        return found, is_far & (logit > self._hopeless_logit)

    def reconsider(self, pictures: Sequence[Picture], found: Detections) -> Detections:
        """Average each doubtful score and pose with its mirror image's, in place. Ascent finds the
        pose at which the network errs most on a non-face, and a mirror rarely shares the error."""
        low, high = self._settings.doubtful_logits
        if len(n := ((found.logit > low) & (found.logit < high)).nonzero()[0]):
            heads = self._read(pictures, found.picture[n], found.centre[n], found.axis[n], -1)
            found.logit[n] = (found.logit[n] + self._score(heads)) / 2
            step = heads["misalignment"] * _HALF_UNMIRRORED
            found.centre[n], found.axis[n] = gauss_newton_step(found.centre[n], found.axis[n], step)
            assert found.sigma is not None
            found.sigma[n] = np.sqrt(found.sigma[n] * np.exp(heads["log_sigma"][:, 0]))
        return found

    def _score(self, heads: Outputs) -> np.ndarray:
        a, b, c = self._calibration
        return (a * heads["face_logit"] + b * heads["log_sigma"] + c)[:, 0]
