"""What a tracked head looks like. One small patch tells whether it has changed, whether it is the
same person's and, by template matching, where it went while it does not pass for a face."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.inference.runtime.settings import TrackingSettings
from facepyramid.media.images.sampling import Picture, Pixels

_SIZE, _SPAN = 24, 3.6  # pixels, and eye distances
_EYE_ROWS = slice(3 * _SIZE * 7, 3 * _SIZE * 13)  # of a descriptor
_NOISE = 1.0  # grey levels; a patch with less contrast resembles nothing
# Earlier looks are kept this many seconds apart.
_GALLERY, _GALLERY_SECONDS = 8, 0.3
# A look wanders as a random walk does: `unrest` is the correlation that it loses in one second.
# This is a new track's, and the time in which it is forgotten.
_FIRST_UNREST, _CALMING = 0.3, 0.3
_HALVES = np.s_[:11], np.s_[-11:], np.s_[:, :11], np.s_[:, -11:]
# In the patch's pixels: the rim that is background, and how far a head may stray from its course.
_RIM, _STRAY = 4, 5
# A template that fits this well is kept, because each renewal adds an error of position.
_STILL_FITS = 0.93


class Look(NamedTuple):
    centre: complex
    axis: complex
    patch: Pixels
    descriptor: np.ndarray  # The product of two is their correlation.

    @classmethod
    def at(cls, frame: Picture, centre: complex, axis: complex) -> "Look":
        patch = _cut(frame, centre, axis, _SIZE)
        mean, spread = cv2.meanStdDev(rows := patch.reshape(_SIZE, -1))
        gain = 1 / (max(spread.item(), _NOISE) * patch.size**0.5)
        descriptor = cv2.addWeighted(rows, gain, rows, 0, -gain * mean.item(), None, cv2.CV_32F)
        return cls(centre, axis, patch, descriptor.ravel())

    def correlation(self, other: "Look") -> float:
        return float(self.descriptor.dot(other.descriptor))

    def eye_change(self, other: "Look") -> float:
        """The greatest difference about the eyes, as a share of the contrast."""
        one, two = self.descriptor[_EYE_ROWS], other.descriptor[_EYE_ROWS]
        return cv2.norm(one, two, cv2.NORM_INF) * self.patch.size**0.5

    def shares_a_half(self, other: "Look") -> bool:
        """As when something has come before the other half."""
        scores = (
            cv2.matchTemplate(self.patch[half], other.patch[half], cv2.TM_CCOEFF_NORMED).item()
            for half in _HALVES
            if min(self.patch[half].std((0, 1)).max(), other.patch[half].std((0, 1)).max()) > _NOISE
        )
        return any(score >= _STILL_FITS for score in scores)

    def found_in(self, frame: Picture, near: complex) -> tuple[float, "Look"]:
        """Template matching: the best correlation about `near`, and the template to go on with."""
        template = self.patch[_RIM:-_RIM, _RIM:-_RIM]
        there = _cut(frame, near, self.axis, len(template) + 2 * _STRAY)
        scores = cv2.matchTemplate(there, template, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        centre = near + complex(x - _STRAY, y - _STRAY) * self.axis * (_SPAN / _SIZE)
        if best >= _STILL_FITS:
            return best, self._replace(centre=centre)
        return best, Look.at(frame, centre, self.axis)


class Appearance:
    """One track's last look, a gallery of its earlier ones, and how fast it has been changing."""

    def __init__(self, look: Look, time: float, settings: TrackingSettings) -> None:
        self.last, self._settings, self._time, self._noted_at = look, settings, time, time
        self._gallery = deque([look], _GALLERY)
        self._unrest = _FIRST_UNREST

    def add(self, look: Look, time: float) -> None:
        if (seconds := time - self._time) > 0:
            change = 0 if look is self.last else 1 - look.correlation(self.last)
            self._unrest = max(change / seconds**0.5, self._unrest * math.exp(-seconds / _CALMING))
        self.last, self._time = look, time
        if time - self._noted_at >= _GALLERY_SECONDS:
            self._gallery.append(look)
            self._noted_at = time

    def resembles(self, look: Look, time: float, across_cut: bool) -> bool:
        """Whether it can be the same person's. A head that has been changing fast, or has long been
        hidden, may have changed more; but a calm one does not turn into another in one frame."""
        if look is self.last:
            return True
        settings = self._settings
        leeway = 0 if across_cut else settings.leeway * self._unrest * (time - self._time) ** 0.5
        least = max(settings.same_person[0], settings.same_person[1] - leeway)
        if any(look.correlation(each) >= least for each in (self.last, *self._gallery)):
            return True
        return not across_cut and look.shares_a_half(self.last)


def _cut(frame: Picture, centre: complex, axis: complex, size: int) -> Pixels:
    patch, step = np.empty((size, size, 3), np.uint8), axis * (_SPAN / _SIZE)
    frame.glance(centre, step, 1j * step, patch)
    return patch
