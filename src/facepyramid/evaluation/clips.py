"""Scoring a tracker against a clip in which every face's eyes, or one face's box, are known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from facepyramid.evaluation.stills import Score, eyes_of, match, score
from facepyramid.face import Face
from facepyramid.pose import Points


@dataclass(frozen=True)
class ClipScore:
    frames: Score
    id_switches: int  # times that a person came back under another id


def score_clip(found: Sequence[Sequence[Face]], truth: Iterable[Points]) -> ClipScore:
    """`truth` has each frame's (people, 2) eyes, NaN while a person cannot be seen."""
    visible, switches = [], 0
    last_id: dict[int, int | None] = {}
    points = [[face.points for face in faces] for faces in found]
    for faces, own_points, eyes in zip(found, points, truth, strict=True):
        people = np.flatnonzero(~np.isnan(eyes).any(1))
        visible.append(eyes[people])
        for face, label, _ in match(eyes_of(own_points), eyes[people]):
            switches += last_id.get(people[label], faces[face].id) != faces[face].id
            last_id[people[label]] = faces[face].id
    return ClipScore(score(points, visible), switches)


@dataclass(frozen=True)
class BoxScore:
    held: float  # the share of the labelled frames in which a face fits the box
    other_faces: int  # false ones, and those of people who are not labelled
    id_switches: int
    ids: int  # how many the labelled face had


def score_boxes(found: Sequence[Sequence[Face]], boxes: Mapping[int, Sequence[float]]) -> BoxScore:
    """`boxes` has one face's (x, y, w, h) for each labelled frame."""
    ids: list[int | None] = []
    for n in sorted(boxes):
        if holders := [face.id for face in found[n] if holds(face.points, *boxes[n])]:
            # A second face that enters the box does not take it from the first.
            ids.append(ids[-1] if ids and ids[-1] in holders else holders[0])
    others = sum(len(found[n]) for n in boxes) - len(ids)
    switches = sum(a != b for a, b in pairwise(ids))
    return BoxScore(len(ids) / len(boxes), others, switches, len(set(ids)))


def holds(points: Sequence[complex], x: float, y: float, width: float, height: float) -> bool:
    """The eyes' midpoint is in the box's upper 80% or 10% above it, and they fit in its width."""
    right, left = points[:2]
    middle = (right + left) / 2
    inside = x <= middle.real <= x + width and y - 0.1 * height <= middle.imag <= y + 0.8 * height
    return inside and abs(left - right) < width
