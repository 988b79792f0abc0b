"""One opinion from the teacher's many views of a picture."""

import cv2
import numpy as np

from experiments.labelling.faces import Face, overlaps, size_of

_SAME_FACE = 0.35
_BEST_VIEWS = 3
_SHARP = 13, 280  # the sizes (√wh) that a view places well, in its own pixels
# The share of real faces at each score, as measured on a third of WIDER FACE's tuning pictures.
_SCORES = 0.3, 0.4, 0.5, 0.575, 0.65, 0.72, 0.78, 0.84
_REAL = 0.06, 0.12, 0.22, 0.35, 0.57, 0.85, 0.98, 1.0
_PRECISION = 0.25
_CLEAR = 0.86  # A face with this score is taken to be uncovered.


def vote(views):
    """Each face that the views suggest, with the chance that it is real."""
    seeds = np.concatenate([view.corners for view in views])
    seeds = seeds[_distinct(seeds, np.concatenate([view.scores for view in views]), _SCORES[0])]
    scores = np.zeros((len(views), len(seeds)))
    shapes = np.zeros((*scores.shape, 7), complex)
    for n, view in enumerate(views):
        if len(view.scores):
            matches = view.scores * (overlaps(seeds, view.corners) > _SAME_FACE)
            scores[n], shapes[n] = (
                matches.max(1),
                np.c_[view.corners, view.points][matches.argmax(1)],
            )
    seen_at = np.outer([view.zoom for view in views], size_of(seeds))
    fitness = np.minimum(seen_at / _SHARP[0], _SHARP[1] / seen_at).clip(max=1) ** 4
    # Finer views place a face more exactly, until it outgrows the teacher.
    weights = scores**2 * fitness * seen_at.clip(max=64) + 1e-12
    shapes = (weights[..., None] * shapes).sum(0) / weights.sum(0)[:, None]
    score = np.sort(scores, 0)[-_BEST_VIEWS:].mean(0)
    return [
        Face(
            shapes[n, :2],
            shapes[n, 2:],
            confidence=np.interp(score[n], _SCORES, _REAL),
            precision=_PRECISION,
            visibility=np.full(5, 1.0 if score[n] > _CLEAR else np.nan),
        )
        for n in _distinct(shapes[:, :2], score, _SCORES[0])
    ]


def _distinct(corners, scores, least=0):
    sides = corners[:, 1] - corners[:, 0]
    boxes = np.c_[corners[:, 0].real, corners[:, 0].imag, sides.real, sides.imag]
    return np.asarray(cv2.dnn.NMSBoxes(boxes, scores, least, _SAME_FACE), int)
