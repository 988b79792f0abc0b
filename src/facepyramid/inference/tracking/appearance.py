"""What a tracked head looks like. One small patch tells whether it has changed, whether it is the
same person's and, by template matching, where it went while it does not pass for a face."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.media.images.sampling import Picture, Pixels

_SIZE, _SPAN = 24, 3.6  # pixels, and eye distances
_NOISE = 1.0  # grey levels; a patch with less contrast resembles nothing
# Earlier looks are kept this many seconds apart.
_GALLERY, _GALLERY_SECONDS = 8, 0.3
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
    """One track's last look, and a gallery of its earlier ones."""

    def __init__(self, look: Look, time: float) -> None:
        self.last, self._noted_at = look, time
        self._gallery = deque([look], _GALLERY)

    def add(self, look: Look, time: float) -> None:
        self.last = look
        if time - self._noted_at >= _GALLERY_SECONDS:
            self._gallery.append(look)
            self._noted_at = time

    def resembles(self, look: Look, least: float) -> bool:
        if look.correlation(self.last) >= least:
            return True
        return any(look.correlation(earlier) >= least for earlier in self._gallery)


def _cut(frame: Picture, centre: complex, axis: complex, size: int) -> Pixels:
    patch, step = np.empty((size, size, 3), np.uint8), axis * (_SPAN / _SIZE)
    frame.sample(centre, step, 1j * step, patch)
    return patch
