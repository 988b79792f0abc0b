"""HOTA (Luiten et al., 2021) and IDF1 (Ristani et al., 2016). A test holds them to TrackEval's."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import linear_sum_assignment  # type: ignore[import-untyped]

from facepyramid.data.formats.tracks import Tracks
from facepyramid.evaluation.boxes import Detections, iou
from facepyramid.face import Face

_TINY = np.finfo(float).eps
_ALPHAS = np.arange(1, 20) / 20 - _TINY  # the IoUs over which HOTA is averaged
_IDENTITY_IOU = 0.5
_EXCUSED_IOU = 0.2  # with a label that does not count


class TrackingScore(NamedTuple):
    """Counts that add up over clips. An array has one for each IoU threshold."""

    labelled: int
    found: int
    hits: np.ndarray
    associated: np.ndarray  # the hits, each weighted by how well its two tracks agree
    identified: int  # faces under the one id that their person is best paired with

    @classmethod
    def total(cls, scores: Iterable[Self]) -> Self:
        return cls._make(map(sum, zip(*scores, strict=True)))

    @property
    def detection(self) -> np.ndarray:
        """DetA."""
        return self.hits / np.maximum(self.labelled + self.found - self.hits, 1)

    @property
    def association(self) -> np.ndarray:
        """AssA."""
        return self.associated / np.maximum(self.hits, 1)

    @property
    def hota(self) -> float:
        return float(np.sqrt(self.detection * self.association).mean())

    @property
    def idf1(self) -> float:
        return 2 * self.identified / max(self.labelled + self.found, 1)


class _Frame(NamedTuple):
    people: np.ndarray
    tracks: np.ndarray
    overlaps: np.ndarray  # (people, tracks)


def score_tracks(found: Iterable[Sequence[Face]], truth: Iterable[Tracks]) -> TrackingScore:
    """For each frame, the tracked faces and the labelled ones."""
    frames = [_frame(faces, labels) for faces, labels in zip(found, truth, strict=True)]
    # In how many frames each person and each track is.
    people = np.bincount(np.concatenate([frame.people for frame in frames]))
    tracks = np.bincount(np.concatenate([frame.tracks for frame in frames]))
    either = people[:, None] + tracks

    affinity, together = np.zeros(either.shape), np.zeros(either.shape)
    for frame in frames:
        pairs, overlaps = np.ix_(frame.people, frame.tracks), frame.overlaps
        rivals = overlaps.sum(0) + overlaps.sum(1)[:, None] - overlaps
        affinity[pairs] += overlaps / np.maximum(rivals, _TINY)
        together[pairs] += overlaps >= _IDENTITY_IOU
    alignment = affinity / np.maximum(either - affinity, _TINY)

    hits = np.zeros((*either.shape, len(_ALPHAS)))
    for frame in frames:
        worth = alignment[np.ix_(frame.people, frame.tracks)] * frame.overlaps
        rows, columns = linear_sum_assignment(worth, maximize=True)
        matched = frame.overlaps[rows, columns, None] >= _ALPHAS
        hits[frame.people[rows], frame.tracks[columns]] += matched
    agreement = hits / np.maximum(either[..., None] - hits, 1)
    return TrackingScore(
        int(people.sum()),
        int(tracks.sum()),
        hits.sum((0, 1)),
        (hits * agreement).sum((0, 1)),
        int(together[linear_sum_assignment(together, maximize=True)].sum()),
    )


def _frame(faces: Sequence[Face], labels: Tracks) -> _Frame:
    """Without the labels that do not count, and the faces that lie on those."""
    overlaps = iou(labels.boxes, Detections.of(faces).boxes)
    on_counted, on_others = (
        overlaps[own].max(0, initial=0) for own in (labels.counted, ~labels.counted)
    )
    kept = (on_others < _EXCUSED_IOU) | (on_others <= on_counted)
    ids = np.array([face.id for face in faces], int)
    return _Frame(labels.ids[labels.counted], ids[kept], overlaps[labels.counted][:, kept])
