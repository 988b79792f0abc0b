"""Scoring found boxes against labelled ones. A box is (x, y, width, height)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from facepyramid.face import Face

LOW_CONFIDENCE = 0.02  # the threshold at which average precision is taken
FOUND_IOU = 0.3  # from which a labelled face counts as found
FALSE_IOU = 0.2  # under which, with every label, a found face counts as false
_HIT_IOU = 0.5
_STEPS = 1000


class Detections(NamedTuple):
    """The faces found in one picture."""

    boxes: np.ndarray  # (faces, 4)
    scores: np.ndarray  # (faces,)

    @classmethod
    def of(cls, faces: Sequence[Face]) -> Self:
        boxes = np.reshape([face.box for face in faces], (-1, 4))
        return cls(boxes, np.array([face.confidence for face in faces]))


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(N, M) intersection over union, for (N, 4) and (M, 4) boxes."""
    a, b = first.T[:, :, None], second.T[:, None]
    sides = (np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])).clip(0)
    shared = sides[0] * sides[1]
    return shared / np.maximum(a[2] * a[3] + b[2] * b[3] - shared, 1e-12)


def centred_in(boxes: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """For each box, whether its centre is in one of the regions."""
    within = (boxes[:, :2] + boxes[:, 2:] / 2)[:, None] - regions[:, :2]
    return ((within >= 0) & (within <= regions[:, 2:])).all(2).any(1)


@dataclass(frozen=True)
class Matches:
    """How one picture's detections, surest first, lie on its labelled faces."""

    scores: np.ndarray  # (detections,)
    nearest: np.ndarray  # (detections,) the label that each overlaps most
    overlaps: np.ndarray  # (detections,) and its IoU with that label
    best: np.ndarray  # (labels,) each label's highest IoU with a detection

    @classmethod
    def of(cls, found: Detections, labelled: np.ndarray) -> Self:
        order = np.argsort(-found.scores, kind="stable")
        # The official tools count the pixels at both ends of a side.
        table = iou(np.add(found.boxes[order], (0, 0, 1, 1)), np.add(labelled, (0, 0, 1, 1)))
        nearest = table.argmax(1) if len(labelled) else np.zeros(len(order), int)
        return cls(found.scores[order], nearest, table.max(1, initial=0), table.max(0, initial=0))

    @property
    def found(self) -> np.ndarray:
        """For each label, whether it was found."""
        return self.best >= FOUND_IOU

    @property
    def false(self) -> np.ndarray:
        """For each detection, whether it is no face."""
        return self.overlaps < FALSE_IOU

    def outcomes(self, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each detection, whether it is the first on a `counted` label, and whether it is
        judged at all: one on another label is neither right nor wrong."""
        hits = np.flatnonzero(self.overlaps >= _HIT_IOU)
        right, judged = np.zeros(len(self.scores), bool), np.ones(len(self.scores), bool)
        judged[hits] = counted[self.nearest[hits]]
        right[hits[np.unique(self.nearest[hits], return_index=True)[1]]] = True
        return right & judged, judged


def precision_recall(
    matches: Sequence[Matches], counted: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """WIDER FACE's curve: at 1,000 even steps from the highest score down to the lowest.

    `counted` says, for each picture's labels, whether they belong to the level that is scored.
    """
    outcomes = (each.outcomes(own) for each, own in zip(matches, counted, strict=True))
    right, judged = map(np.concatenate, zip(*outcomes, strict=True))
    scores = np.concatenate([each.scores for each in matches]).astype(float)
    below_top = scores.max(initial=-np.inf) - scores
    steps = np.ceil(_STEPS * below_top / (below_top.max(initial=0) or 1)).clip(1, _STEPS) - 1
    hits, tries = (np.bincount(steps.astype(int), n, _STEPS).cumsum() for n in (right, judged))
    return hits / np.maximum(tries, 1), hits / max(sum(own.sum() for own in counted), 1)


def average_precision(matches: Sequence[Matches], counted: Sequence[np.ndarray]) -> float:
    """The area under the upper envelope of `precision_recall`, as in PASCAL VOC."""
    precision, recall = precision_recall(matches, counted)
    return float(np.maximum.accumulate(precision[::-1])[::-1] @ np.diff(recall, prepend=0))


class Recall(NamedTuple):
    found: float  # the share of the counted faces; NaN if there are none
    median_iou: float  # of those that were found


def recall(matches: Sequence[Matches], counted: Sequence[np.ndarray]) -> Recall:
    best = np.concatenate([each.best[own] for each, own in zip(matches, counted, strict=True)])
    found = best[best >= FOUND_IOU]
    return Recall(
        len(found) / len(best) if len(best) else np.nan,
        float(np.median(found)) if len(found) else np.nan,
    )


def false_faces(matches: Sequence[Matches]) -> int:
    return int(sum(each.false.sum() for each in matches))
