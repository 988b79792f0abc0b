"""The eye refiner: pupils, eyelids and blur, from patches at a higher resolution."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facepyramid.fpga.gauss_newton import as_complex
from facepyramid.inference.detection.detections import Detections
from facepyramid.inference.detection.patches import PatchReader
from facepyramid.inference.runtime.engine import Engine
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Points


class Eyes(NamedTuple):
    """Each is (N, 2), for the right and the left eye."""

    pupils: Points
    openness: np.ndarray | None
    log_blur: np.ndarray | None


class EyeStage:
    def __init__(self, engine: Engine, model: Model) -> None:
        self._read, self._settings = PatchReader(engine, model, "eyes"), model.detection

    def __call__(self, pictures: Sequence[Picture], found: Detections) -> Detections:
        """Refine, in place, the faces that are large enough to gain. Eyes that moved far are read
        once more, from nearer."""
        chosen = (abs(found.axis) >= self._settings.least_refined).nonzero()[0]
        for _ in range(2):
            if not len(chosen):
                break
            assert found.points is not None
            before, axis = found.points[chosen, :2], found.axis[chosen]
            eyes = self.read(pictures, found.picture[chosen], before, axis)
            found.points[chosen, :2] = eyes.pupils
            found.openness = _filled(found.openness, len(found), chosen, eyes.openness)
            found.log_blur = _filled(found.log_blur, len(found), chosen, eyes.log_blur)
            moved = abs((eyes.pupils - before) / axis[:, None])
            chosen = chosen[np.maximum(moved[:, 0], moved[:, 1]) > self._settings.eyes_converged]
        return found

    def read(
        self, pictures: Sequence[Picture], which: np.ndarray, eyes: Points, axis: Points
    ) -> Eyes:
        """One reading about (N, 2) `eyes`. The network knows right eyes, so a left is mirrored."""
        handedness, axes = np.empty(eyes.size, np.float32), axis.repeat(2)
        handedness[::2], handedness[1::2] = 1, -1
        heads = self._read(pictures, which.repeat(2), eyes.ravel(), axes, handedness)
        moves = heads["pupil"]
        if "log_sigma" in heads:  # An eye that it cannot see stays where the likelihood put it.
            variance = self._settings.landmark_sigma**2
            moves = moves * (variance / (variance + np.exp(2 * heads["log_sigma"])))
        moves[:, 0] *= handedness
        openness, log_blur = heads.get("openness"), heads.get("log_blur")
        return Eyes(
            eyes + (axes * as_complex(moves)[:, 0]).reshape(-1, 2),
            None if openness is None else openness.reshape(-1, 2),
            None if log_blur is None else log_blur.reshape(-1, 2),
        )


def _filled(
    column: np.ndarray | None, count: int, rows: np.ndarray, values: np.ndarray | None
) -> np.ndarray | None:
    if values is not None:
        column = np.full((count, 2), np.nan) if column is None else column
        column[rows] = values
    return column
