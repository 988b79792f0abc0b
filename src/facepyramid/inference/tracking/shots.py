"""Shot detection and the camera's motion, from thumbnails of the frames."""

import functools
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.media.images.sampling import Picture

_PROBE = 32, 24  # single pixels, which tell whether a frame needs a closer look
# A thumbnail's pixels are this many of the frame's, within these bounds on its shorter side.
_STEP, _SHORTER = 10, (24, 96)
# A pixel has changed when it differs by these grey levels plus this share of the contrast.
_NOISE, _CHANGE = 3.0, 0.15
# The share of the picture that changes when the camera moves, and at a cut.
_MOVED, _REPLACED = 0.18, 0.5
_BLANK, _BLACK = 1.5, 24  # grey levels: of contrast, and of the bars about a boxed picture
_LEAST_CONTENT = 8  # a thumbnail's pixels between the bars; with fewer, it is just dark
# The correlation under which two frames may be of different shots, and by how many times a cut's
# difference exceeds that between the frames before it.
_ALIKE, _SUDDEN = 0.7, 2.5
# Over this correlation no shift is sought, and one that leaves less of the picture is not believed.
_UNMOVED, _LEAST_OVERLAP = 0.985, 0.6
# A dissolve's longest duration, the time between the frames that are kept of it, and the
# correlation of its two ends.
_DISSOLVE_SECONDS, _KEPT_SECONDS, _ENDS_ALIKE = 2.5, 0.06, 0.65
# In a blend, this share of the pixels has gone the same share of the way, give or take this much.
_AGREEING, _SAME_SHARE = 0.65, 0.12


class Change(NamedTuple):
    shift: complex = 0j  # of the picture's content, in pixels
    cut: bool = False  # A new shot begins,
    dissolve: bool = False  # and it came gradually.


_NO_CHANGE = Change()


class Shots:
    """Compares each frame with the last one that differed much from those before it. A blank
    frame, as in a flash or a fade, belongs to no shot."""

    def __init__(self) -> None:
        self._last_probe = self._probe = np.empty((0, 0), np.uint8)
        self._thumbnail: np.ndarray | None = None
        self._least_change, self._unrest = _NOISE, 0.0
        self._dissolves = _Dissolves()

    def update(self, frame: Picture, time: float) -> Change:
        """For the next frame, which has the size of the last."""
        last_probe, before = self._last_probe, self._thumbnail
        probe = self._last_probe = frame.thumbnail(_PROBE)
        if before is not None and _changed(probe, self._probe, self._least_change) < _MOVED:
            self._unrest /= 2
            return _NO_CHANGE
        after = _thumbnail(frame)
        if (contrast := cv2.meanStdDev(after)[1].item()) < _BLANK:
            return _NO_CHANGE
        self._probe, self._thumbnail = probe, after
        least_change, self._least_change = self._least_change, _NOISE + _CHANGE * contrast
        change = _NO_CHANGE
        # What has built up over several frames is neither a cut nor news to the tracks.
        if before is not None and _changed(probe, last_probe, least_change) >= _MOVED:
            change = self._compared(frame, before, after)
        if change.cut or abs(change.shift) * after.shape[1] >= frame.width:
            self._dissolves = _Dissolves()
        return Change(0j, True, True) if self._dissolves.ends_in(after, time) else change

    def _compared(self, frame: Picture, before: np.ndarray, after: np.ndarray) -> Change:
        zoom = frame.width / after.shape[1], frame.height / len(after)
        shift, alike, replaced = _registered(*_without_bars(before, after))
        is_cut = alike < _ALIKE and replaced > _REPLACED and 1 - alike > _SUDDEN * self._unrest
        self._unrest = 0.0 if is_cut else (self._unrest + 1 - alike) / 2
        return Change(0j if is_cut else complex(shift.real * zoom[0], shift.imag * zoom[1]), is_cut)


class _Dissolves:
    """In a dissolve, the frames between two quite different ones are blends of those two: most
    pixels have gone the same share of their way. What moves goes all the way or none."""

    def __init__(self) -> None:
        self._kept: deque[tuple[float, np.ndarray]] = deque()

    def ends_in(self, thumbnail: np.ndarray, time: float) -> bool:
        kept = self._kept
        while len(kept) > 1 and time - kept[1][0] > _DISSOLVE_SECONDS:
            kept.popleft()
        if kept and time - kept[-1][0] < _KEPT_SECONDS:
            return False
        kept.append((time, last := cv2.resize(thumbnail, _PROBE, None, 0, 0, cv2.INTER_LINEAR)))
        if len(kept) < 3:
            return False
        ends = _without_bars(first := kept[0][1], last)
        if _correlation(*map(_standardised, ends)) > _ENDS_ALIKE:
            return False
        between = [each for _, each in kept][1:]
        for _ in range(len(kept) // 2):  # Unless it is a dissolve, they will go on differing.
            kept.popleft()
        way = last - first
        far = abs(way) > max(abs(way).mean(), _NOISE)
        if not far.any():
            return False
        shares = (np.array([each[far] for each in between]) - first[far]) / way[far]
        usual = np.sort(shares)[:, shares.shape[1] // 2]
        agreeing = (abs(shares - usual[:, None]) < _SAME_SHARE).mean(1)[abs(usual - 0.5) < 0.3]
        if not len(agreeing) or agreeing.mean() < _AGREEING:
            return False
        _, alike, replaced = _registered(*ends)  # A smooth picture that moves looks like a blend.
        if has_ended := alike < _ALIKE and replaced > _REPLACED:
            kept.clear()
        return has_ended


def _without_bars(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, w, h = cv2.boundingRect((cv2.max(one, other) > _BLACK).view(np.uint8))
    if min(w, h) < _LEAST_CONTENT:
        return one, other
    return one[y : y + h, x : x + w], other[y : y + h, x : x + w]


def _thumbnail(frame: Picture) -> np.ndarray:
    shorter = min(frame.width, frame.height)
    zoom = min(max(shorter / _STEP, _SHORTER[0]), _SHORTER[1]) / shorter
    size = [cv2.getOptimalDFTSize(min(round(n * zoom), 256)) for n in (frame.width, frame.height)]
    samples = frame.thumbnail((2 * size[0], 2 * size[1]))
    return cv2.resize(samples, size, None, 0, 0, cv2.INTER_AREA).astype(np.float32)


def _changed(one: np.ndarray, other: np.ndarray, least: float) -> float:
    """The share of the pixels that differ by more."""
    difference = cv2.absdiff(one, other)
    return cv2.countNonZero(cv2.threshold(difference, least, 1, cv2.THRESH_BINARY)[1]) / one.size


def _registered(before: np.ndarray, after: np.ndarray) -> tuple[complex, float, float]:
    """The shift between two thumbnails, by phase correlation; and, with it and any change of
    light undone, their correlation and the share of their pixels that differ."""
    before, after, (height, width) = _standardised(before), _standardised(after), after.shape
    shift, alike, shared = 0j, _correlation(before, after), 1.0
    if alike > _UNMOVED:
        return shift, alike, 0.0
    (x, y), _ = cv2.phaseCorrelate(before * _window(height, width), after * _window(height, width))
    if (overlap := (1 - abs(x) / width) * (1 - abs(y) / height)) > _LEAST_OVERLAP:
        moved, matrix = after.copy(), np.array([[1, 0, x], [0, 1, y]])
        cv2.warpAffine(before, matrix, (width, height), moved, borderMode=cv2.BORDER_TRANSPARENT)
        if (aligned := 1 - (1 - _correlation(moved, after)) / overlap) > alike:
            shift, alike, shared, before = complex(x, y), aligned, overlap, moved
    return shift, alike, _changed(before, after, 2 * _CHANGE) / shared


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Of two standardised pictures."""
    return 1 - cv2.norm(one, other, cv2.NORM_L2SQR) / (2 * one.size)


def _standardised(thumbnail: np.ndarray) -> np.ndarray:
    mean, spread = cv2.meanStdDev(thumbnail)
    return (thumbnail - mean.item()) / max(spread.item(), _BLANK)


@functools.lru_cache(maxsize=16)
def _window(height: int, width: int) -> np.ndarray:
    return cv2.createHanningWindow((width, height), cv2.CV_32F)
