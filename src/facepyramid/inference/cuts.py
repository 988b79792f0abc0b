"""Telling a scene cut from motion, shaking and a change of light."""

import cv2
import numpy as np

from facepyramid.media.images.sampling import Pixels

THUMBNAIL = 48, 36

# In grey levels: the change that half of a frame must show, as a share of the frames' contrast.
_CHANGE, _NOISE = 0.2, 3.0
# The camera may move this many of a halved thumbnail's pixels between two frames.
_SHAKE = 3
_ALIKE = 0.6  # correlation


def is_cut(before: Pixels, after: Pixels) -> bool:
    """For the thumbnails of two frames."""
    if (mean_change := cv2.norm(before, after, cv2.NORM_L1) / before.size) < 2 * _NOISE:
        return False
    contrast = max(cv2.meanStdDev(before)[1].item(), cv2.meanStdDev(after)[1].item())
    if mean_change < 2 * _CHANGE * contrast:
        return False
    before, after = _halved(before), _halved(after)
    change = cv2.absdiff(before, after)
    if np.count_nonzero(change > _NOISE + _CHANGE * contrast) < change.size / 2:
        return False
    middle = before[_SHAKE:-_SHAKE, _SHAKE:-_SHAKE]
    return bool(np.ptp(middle) == 0 or likeness(after, middle)[0] < _ALIKE)


def likeness(pixels: Pixels, template: Pixels) -> tuple[float, complex]:
    """The best correlation of `template` with a part of `pixels`, and that part's offset from the
    middle."""
    scores = cv2.matchTemplate(pixels, template, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    return best, complex(x - (scores.shape[1] - 1) / 2, y - (len(scores) - 1) / 2)


def _halved(thumbnail: Pixels) -> Pixels:
    return np.asarray(cv2.resize(thumbnail, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
