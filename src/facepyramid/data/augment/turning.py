"""Heads turned further than any in the labelled sets, by laying a face on a generic head.

Lengths are eye distances in the frame of the face's pose.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from facepyramid.data.formats.labels import ANCHORS
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import MEAN_FACE, Points, fit_poses

_SIZE, _EYE_DISTANCE = 128, 17
_AXIS = (np.arange(_SIZE, dtype=np.float32) - (_SIZE - 1) / 2) / _EYE_DISTANCE
_HEAD_WIDTH, _HEAD_HEIGHT, _HEAD_DEPTH, _NOSE_DEPTH = 1.2, 1.85, 1.35, 0.36
_NODDING_SHARE = 0.2


class Turning:
    """One turned copy of each face. `points` (faces, 6) are the labels in the copies.
    Without `yaws`, in radians, each head turns or nods at random."""

    def __init__(self, labels: Points, yaws: np.ndarray | None = None) -> None:
        rng, count = np.random.default_rng(0), len(labels)
        self._centres, self._axes = fit_poses(labels[:, ANCHORS])
        self._local = (labels - self._centres[:, None]) / self._axes[:, None]
        self._local[:, 2] = np.where(np.isnan(labels[:, 2]), MEAN_FACE[2], self._local[:, 2])
        self._nods = rng.random(count) < _NODDING_SHARE
        # On in the direction that the head faces: the side that comes into view is then known.
        onwards = np.sign(self._local[:, 2].real + rng.normal(0, 0.02, count))
        yaw, pitch = onwards * rng.uniform(0.3, 0.95, count), rng.uniform(0.25, 0.55, count)
        self._angles = np.where(self._nods, pitch * rng.choice([-1, 1, 1], count), yaw)
        if yaws is not None:
            self._nods, self._angles = np.zeros(count, bool), yaws
        local = self._local[..., None]
        shift = self._shift(local.real, local.imag, np.arange(count)[:, None, None])[..., 0]
        moved = self._local + shift * np.where(self._nods, 1j, 1)[:, None]
        self.points = np.where(np.isnan(labels), labels, moved * _EYE_DISTANCE)
        self.points += (_SIZE - 1) * (0.5 + 0.5j)

    def pictures(self, sources: Iterator[Picture]) -> Iterator[Pixels]:
        upright = np.empty((_SIZE, _SIZE), np.uint8)
        for n, source in enumerate(sources):
            step = self._axes[n] / _EYE_DISTANCE
            source.sample(self._centres[n], step, 1j * step, upright)
            shift = self._shift(_AXIS, _AXIS[:, None], n) * _EYE_DISTANCE
            # Rows in which everything moves to the right.
            turns = (0 if self._angles[n] > 0 else 2) + int(self._nods[n])
            pixels, shift = np.rot90(upright, turns), np.rot90(shift, turns)
            yield np.rot90(_pushed_right(pixels, shift * np.sign(self._angles[n])), -turns)

    def _shift(self, x: np.ndarray, y: np.ndarray, n: int | np.ndarray) -> np.ndarray:
        """How far the point (x, y) of face `n` moves, relative to the middle of the face."""
        nose, angle = self._local[n, 2], self._angles[n]
        facing = (nose.real / (1.4 * _NOSE_DEPTH)).clip(-0.8, 0.8)  # the sine of its own yaw
        width = _HEAD_WIDTH + 0.3 * abs(facing)
        across, down = (x + 0.95 * facing) / width, (y + 0.25) / _HEAD_HEIGHT
        depth = _HEAD_DEPTH * np.sqrt((1 - abs(across) ** 2.4 - down**4).clip(0))
        below = y - nose.imag
        ridge = np.exp(-(((x - nose.real * (1 + below.clip(-0.7, 0))) / 0.2) ** 2))
        depth += _NOSE_DEPTH * ridge * np.exp(-((below / np.where(below > 0, 0.17, 0.42)) ** 2))
        # The head is about as deep as it is wide, so its outline hardly shrinks.
        along = np.where(self._nods[n], down * _HEAD_HEIGHT, across * width).clip(-width, width)
        return (depth - 0.8 * _HEAD_DEPTH) * np.sin(angle) + 0.6 * along * (np.cos(angle) - 1)


def _pushed_right(pixels: Pixels, shift: np.ndarray) -> Pixels:
    """Move each pixel along its row. One that is overtaken from the left is hidden."""
    rows, columns = np.mgrid[:_SIZE, :_SIZE].astype(np.float32)
    apart = rows * 4 * _SIZE  # so that one interpolation serves all rows
    ends = (columns + shift + apart).ravel()
    seen = ends >= np.maximum.accumulate(ends)
    origins = np.interp(columns + apart, ends[seen], (columns + apart).ravel()[seen]) - apart
    origins = origins.astype(np.float32).clip(0, _SIZE - 1)
    return np.asarray(cv2.remap(np.ascontiguousarray(pixels), origins, rows, cv2.INTER_LINEAR))
