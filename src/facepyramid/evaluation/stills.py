"""Scoring found faces against labelled pictures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facepyramid.face import d_eye
from facepyramid.pose import Points

FOUND = 0.5  # the d_eye up to which a labelled face counts as found


@dataclass(frozen=True)
class Score:
    errors: np.ndarray  # d_eye of each labelled face; infinite where it was not found
    false_faces: int

    def within(self, threshold: float) -> float:
        """The share of the labelled faces with d_eye at or under `threshold`; NaN without any."""
        return float(np.mean(self.errors <= threshold)) if len(self.errors) else np.nan

    @property
    def found(self) -> float:
        return self.within(FOUND)


def has_eyes(labelled: Points) -> np.ndarray:
    """For each face, whether d_eye can be taken: both its eyes are labelled, and lie apart."""
    return abs(labelled[:, 1] - labelled[:, 0]) > 0


def match(found: Points, labelled: Points) -> list[tuple[int, int, float]]:
    """One-to-one pairs (found, labelled, d_eye) for (N, 2) and (M, 2) eyes, closest first."""
    errors, usable = np.full((len(found), len(labelled)), np.inf), has_eyes(labelled)
    errors[:, usable] = d_eye(found[:, None], labelled[None, usable])
    pairs: list[tuple[int, int, float]] = []
    while errors.size and errors.min() <= FOUND:
        i, j = divmod(int(errors.argmin()), len(labelled))
        pairs.append((i, j, float(errors[i, j])))
        errors[i], errors[:, j] = np.inf, np.inf
    return pairs


def score(found: Iterable[Sequence[Sequence[complex]]], labelled: Iterable[Points]) -> Score:
    """For each picture, the found and the labelled faces, as points that start with the eyes.
    Labels without eyes are skipped."""
    errors: list[float] = []
    false_faces = 0
    for faces, labels in zip(found, labelled, strict=True):
        pairs = match(eyes_of(faces), labels[:, :2])
        by_label = {label: error for _, label, error in pairs}
        errors += [
            by_label.get(label, np.inf) for label in np.flatnonzero(has_eyes(labels)).tolist()
        ]
        false_faces += len(faces) - len(pairs)
    return Score(np.array(errors), false_faces)


def eyes_of(faces: Sequence[Sequence[complex]]) -> Points:
    return np.array([points[:2] for points in faces], complex).reshape(-1, 2)
