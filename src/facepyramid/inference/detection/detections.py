"""The record that every stage takes and gives."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facepyramid.pose import MEAN_FACE, Oval, Points, Pose

# A model that locates only the eyes has guessed the other landmarks. These are logits.
_ONLY_EYES = np.array([np.inf, np.inf, -np.inf, -np.inf, -np.inf])


class Detection(NamedTuple):
    """One row of `Detections`, as plain numbers: for one face they are far quicker than arrays."""

    picture: int
    centre: complex
    axis: complex
    logit: float
    sigma: float | None = None
    points: Sequence[complex] = ()
    log_aspect: float | None = None
    head_pose: Sequence[float] | None = None
    visibility: Sequence[float] | None = None
    openness: Sequence[float] | None = None
    log_blur: Sequence[float] | None = None

    @property
    def pose(self) -> Pose:
        return Pose(self.centre, self.axis)

    def box(self, oval: Oval) -> tuple[float, float, float, float]:
        return oval.box(self.centre, self.axis, self.log_aspect or 0.0)

    def moved_to(self, centre: complex, axis: complex, logit: float) -> "Detection":
        """At another pose, with its landmarks, and with another score."""
        old, turn = self.centre, axis / self.axis
        points = [centre + (point - old) * turn for point in self.points]
        return Detection(self.picture, centre, axis, logit, self.sigma, points, *self[6:])


@dataclass
class Detections:
    """N candidate faces in a batch of pictures, in the order of the pictures. What no stage has
    measured is None."""

    picture: np.ndarray  # (N,) which picture
    centre: Points  # (N,) of the pose
    axis: Points  # (N,)
    logit: np.ndarray  # (N,) of the probability that it is a face
    sigma: np.ndarray | None = None  # (N,) the pose's standard error, in eye distances
    points: Points | None = None  # (N, 5) the landmarks
    log_aspect: np.ndarray | None = None  # (N,)
    head_pose: np.ndarray | None = None  # (N, 2) yaw and pitch, in radians
    visibility: np.ndarray | None = None  # (N, 5) logits
    openness: np.ndarray | None = None  # (N, 2) of each eye; NaN where it was not read
    log_blur: np.ndarray | None = None  # (N, 2) likewise

    @classmethod
    def at(cls, poses: Sequence[Pose], logits: ArrayLike | None = None) -> "Detections":
        """In one picture."""
        centre, axis = np.array(poses, complex).reshape(-1, 2).T
        logit = np.zeros(len(poses)) if logits is None else np.array(logits, float)
        return cls(np.zeros(len(poses), int), centre, axis, logit)

    @classmethod
    def of(cls, rows: Sequence[Detection]) -> "Detections":
        """Their poses, scores and `sigma`."""
        return cls(*map(np.array, list(zip(*rows, strict=True))[:5])) if rows else cls.at([])

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        if len(parts := [part for part in parts if len(part)]) < 2:
            return parts[0] if parts else cls.at([])
        columns: list[Any] = [
            None if column[0] is None else np.concatenate(column)
            for column in zip(*(vars(part).values() for part in parts), strict=True)
        ]
        return cls(*columns)

    def __len__(self) -> int:
        return len(self.logit)

    def __getitem__(self, index: np.ndarray | slice) -> "Detections":
        columns: list[Any] = [None if each is None else each[index] for each in vars(self).values()]
        return Detections(*columns)

    def __setitem__(self, index: np.ndarray, other: "Detections") -> None:
        for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            if ours is not None:
                ours[index] = theirs

    def __iter__(self) -> Iterator[Detection]:
        columns = [repeat(None) if each is None else each.tolist() for each in vars(self).values()]
        return map(Detection._make, zip(*columns, strict=False))

    def where(self, mask: np.ndarray) -> "Detections":
        return self if np.count_nonzero(mask) == len(mask) else self[mask]

    @property
    def poses(self) -> list[Pose]:
        return list(map(Pose, self.centre.tolist(), self.axis.tolist()))

    def boxes(self, oval: Oval) -> np.ndarray:
        """(4, N) left, top, right and bottom."""
        log_aspect = 0.0 if self.log_aspect is None else self.log_aspect
        return np.array(oval.box(self.centre, self.axis, log_aspect))

    def with_mean_face(self) -> "Detections":
        """For a model that locates no landmarks of its own."""
        points = self.centre[:, None] + self.axis[:, None] * MEAN_FACE
        found = Detections(self.picture, self.centre, self.axis, self.logit, points=points)
        found.visibility = np.tile(_ONLY_EYES, (len(self), 1))
        return found


def probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def log_odds(probability: float) -> float:
    if not 0 < probability < 1:
        return math.inf if probability > 0 else -math.inf
    return math.log(probability / (1 - probability))
