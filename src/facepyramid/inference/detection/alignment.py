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


class Screen:
    """A cheap first reading, which takes the first Gauss-Newton step."""

    def __init__(self, engine: Engine, model: Model) -> None:
        self._read = PatchReader(engine, model, "screen")

    def __call__(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        if not len(starts):
            return starts
        heads = self._read(pictures, starts.picture, starts.centre, starts.axis)
        centre, axis = gauss_newton_step(starts.centre, starts.axis, heads["misalignment"])
        return Detections(starts.picture, centre, axis, heads["face_logit"][:, 0])


class Aligner:
    """Moves poses to the likelihood's maximum, by Gauss-Newton steps or else by an `ascent`.
    `is_own` says whether that climbs the model's own likelihood."""

    def __init__(
        self, engine: Engine, model: Model, ascent: Stage | None = None, is_own: bool = True
    ) -> None:
        self._read, self._settings = PatchReader(engine, model, "likelihood"), model.detection
        self._ascent, self._is_own = ascent, is_own

    def __call__(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        """One detection for each start."""
        if not len(starts):
            return starts
        if self._ascent:
            starts = self._ascent(pictures, starts)
        found, is_far = self._step(pictures, starts)
        if self._ascent:
            found.centre, found.axis = starts.centre, starts.axis
            # A score holds only where the network finds itself aligned, and a climb can stall.
            is_far &= self._is_own
        climbing = is_far.nonzero()[0]
        for _ in range(self._settings.max_readings - 1):
            if not len(climbing):
                break
            found[climbing], is_far = self._step(pictures, found[climbing])
            climbing = climbing[is_far]
        return found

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

    def _step(self, pictures: Sequence[Picture], at: Detections) -> tuple[Detections, np.ndarray]:
        """What one reading says, and whether another is worth its time."""
        heads = self._read(pictures, at.picture, at.centre, at.axis)
        z, logit, log_aspect = heads["misalignment"], self._score(heads), heads.get("log_aspect")
        found = Detections(
            at.picture,
            *gauss_newton_step(at.centre, at.axis, z),
            logit,
            np.exp(heads["log_sigma"][:, 0]),
            at.centre[:, None] + at.axis[:, None] * (as_complex(heads["landmarks"]) + MEAN_FACE),
            None if log_aspect is None else log_aspect[:, 0],
            heads.get("head_pose"),
            heads.get("visibility"),
        )
        is_far = np.vecdot(z, z) > self._settings.converged**2
        return found, is_far & (logit > self._settings.hopeless_logit)

    def _score(self, heads: Outputs) -> np.ndarray:
        a, b, c = self._settings.calibration
        return (a * heads["face_logit"] + b * heads["log_sigma"] + c)[:, 0]
