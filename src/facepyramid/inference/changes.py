"""Which part of a video's frame needs searching again."""

import cv2
import numpy as np

from facepyramid.inference.search import Area
from facepyramid.media.images.sampling import Picture, Pixels

# A change must exceed these grey levels plus this share of the brightness, so shadows count too.
_NOISE, _CHANGE = 3.0, 0.07
# Every so many searches cover the whole frame, which gives a doubtful still face another chance.
_THOROUGH = 5


class Changes:
    """Remembers each part of the frame as it was when it was last searched."""

    def __init__(self) -> None:
        self._searched: Pixels = np.empty((0, 0), np.uint8)
        self._searches = 0

    def area(self, frame: Picture, reach: float) -> Area | None:
        """The rectangle about all changes of the size of a face with this eye distance."""
        frame.keep_octaves()
        cells, size = frame.octave(reach)
        self._searches += 1
        if cells.shape != self._searched.shape or self._searches % _THOROUGH == 0:
            self._searched = cells.copy()
            return Area.of(frame)
        least = cv2.convertScaleAbs(cells, None, _CHANGE, _NOISE)
        x, y, w, h = cv2.boundingRect((cv2.absdiff(cells, self._searched) > least).view(np.uint8))
        self._searched[y : y + h, x : x + w] = cells[y : y + h, x : x + w]
        return Area(x * size, y * size, (x + w) * size, (y + h) * size) if w else None
