"""Where to erase: about each face, and along each track where its face went unseen."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from facepyramid.inference.tracker import Frame

# In seconds: how far a track is extended at each end, and the longest gap that is bridged.
_EXTENSION, _LONGEST_GAP = 0.4, 2.5
# An unseen face may stray, so its margin grows: by this many face sizes a second, up to a limit.
_GROWTH, _MOST_GROWTH = 1.0, 0.4


def with_margin(boxes: np.ndarray, margins: float | np.ndarray) -> np.ndarray:
    """(N, 4) left, top, right and bottom, from x, y, width and height. A margin is in parts of
    the longer side, because the picture's edge may have clipped the other."""
    corners, sizes = boxes[:, :2], boxes[:, 2:]
    widening = (sizes.max(1) * margins)[:, None]
    return np.hstack([corners - widening, corners + sizes + widening])


class Covers:
    """What hides a tracked video's faces."""

    def __init__(self, frames: Iterable[Frame], margin: float) -> None:
        self._margin, self.end = margin, -np.inf  # the time of the last frame that was searched
        tracks: dict[int | None, array[float]] = defaultdict(lambda: array("d"))
        for frame in frames:
            self.end = frame.time
            for face in frame.faces:
                tracks[face.id].extend((frame.time, *face.box))
        self._stretches: list[np.ndarray] = []  # each (N, 5): a time and a box
        for values in tracks.values():
            rows = np.reshape(values, (-1, 5))
            breaks = np.flatnonzero(np.diff(rows[:, 0]) > _LONGEST_GAP) + 1
            self._stretches += np.split(rows, breaks)
        self._spans = np.reshape([each[[0, -1], 0] for each in self._stretches], (-1, 2))

    def at(self, time: float) -> np.ndarray:
        """(N, 4) left, top, right and bottom."""
        is_near = (self._spans[:, 0] - _EXTENSION <= time) & (
            time <= self._spans[:, 1] + _EXTENSION
        )
        boxes, margins = [], []
        for n in np.flatnonzero(is_near):
            own, unseen = _boxes(self._stretches[n], time)
            boxes += own
            margins += [self._margin + min(_GROWTH * unseen, _MOST_GROWTH)] * len(own)
        return with_margin(np.reshape(boxes, (-1, 4)), np.array(margins))


def _boxes(rows: np.ndarray, time: float) -> tuple[list[np.ndarray], float]:
    """Where the face may be, and the seconds to its nearest sighting."""
    times = rows[:, 0]
    after = int(np.searchsorted(times, time))
    if 0 < after < len(rows):
        early, late = rows[after - 1], rows[after]
        return [_along(early, late, time)], min(time - early[0], late[0] - time)
    # Beyond an end, it may have stayed, or gone on as it went.
    end = rows[min(after, len(rows) - 1)]
    inwards = end[0] + (_EXTENSION if after == 0 else -_EXTENSION) / 2
    inner = rows[min(int(np.searchsorted(times, inwards)), len(rows) - 1)]
    boxes = [end[1:]]
    if time != end[0] != inner[0]:
        boxes.append(np.r_[_along(inner, end, time)[:2], end[3:]])
    return boxes, abs(time - end[0])


def _along(first: np.ndarray, second: np.ndarray, time: float) -> np.ndarray:
    return (first + (second - first) * (time - first[0]) / (second[0] - first[0]))[1:]
