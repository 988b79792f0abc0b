"""Scoring a tracker against a clip in which every face's eyes are known."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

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
