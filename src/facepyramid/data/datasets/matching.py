"""Which labelled faces a view shows, and where."""

from typing import NamedTuple

import numpy as np

from facepyramid.data.augment.views import Views
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.formats.labels import BOX_SIDE
from facepyramid.pose import Points

# A face that is rolled further from a view's upright is background to it.
UPSIDE_DOWN = np.radians(125)
_REACH = 4  # in a view's units: no face further away overlaps it much


class Seen(NamedTuple):
    """Faces in the frames of views."""

    centres: Points
    axes: Points
    log_aspects: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, faces: np.ndarray, views: Views) -> "Seen":
        centres, axes = corpus.centres[faces, None], corpus.axes[faces, None]
        centres, right, down = views.locate(centres + axes * [0, 1, 1j]).T
        # A view stretches, and may mirror: only the way down says how the face is rolled.
        stretch = abs(down - centres) / abs(right - centres)
        axes = (down - centres) / (1j * np.sqrt(stretch))
        return cls(centres, axes, corpus.log_aspects[faces] + np.log(stretch))


def best_overlaps(corpus: Corpus, views: Views) -> tuple[np.ndarray, np.ndarray]:
    """For each view taken as a face's pose, the labelled face that it overlaps most, and the IoU
    of the two as squares. Where the IoU is 0, the face is arbitrary."""
    units = abs(views.down)
    view, face = corpus.faces_near(views.picture, views.centre.real, _REACH * units)
    own, other = BOX_SIDE * units[view], BOX_SIDE * abs(corpus.axes[face])
    apart, least = corpus.centres[face] - views.centre[view], np.minimum(own, other)
    x, y = (((own + other) / 2 - abs(each)).clip(0, least) for each in (apart.real, apart.imag))
    overlap = x * y / (own**2 + other**2 - x * y)
    faces, overlaps = np.zeros(len(views), int), np.zeros(len(views))
    # A sure face outranks a doubtful one beside it.
    rank = overlap * np.where(corpus.is_sure[face], 1, 0.6)
    np.maximum.at(overlaps, view, rank)
    best = np.flatnonzero(rank == overlaps[view])
    faces[view[best]], overlaps[view[best]] = face[best], overlap[best]
    return faces, overlaps
