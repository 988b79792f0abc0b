"""From a detection to the `Face` that a user gets."""

import math
from collections.abc import Sequence

import numpy as np

from facepyramid.face import Face
from facepyramid.inference.detection.detections import Detection, probability
from facepyramid.pose import Oval, is_inside

# Each of these halves a face's quality: pixels between the eyes, the blur's sigma in eye
# distances, and radians from frontal.
_HALF_SIZE, _HALF_BLUR, _HALF_TURN = 20.0, 0.05, 0.7
_PIXEL_BLUR = 0.7  # pixels, for a face too small to have had its eyes read
_OPEN, _SHUT_QUALITY = 0.7, 0.4


def face_of(
    found: Detection,
    oval: Oval,
    size: tuple[int, int],
    id: int | None = None,
    predicted: bool = False,
) -> Face:
    """`size` is the picture's width and height."""
    last_x, last_y = size[0] - 1.0, size[1] - 1.0
    left, top, right, bottom = found.box(oval)
    if left < 0 or top < 0 or right > last_x or bottom > last_y:
        left, right = (min(max(x, 0.0), last_x) for x in (left, right))
        top, bottom = (min(max(y, 0.0), last_y) for y in (top, bottom))
    yaw = pitch = openness = visibility = quality = None
    if found.openness and not math.isnan(found.openness[0]):
        openness = max(found.openness[0], 0.0), max(found.openness[1], 0.0)
    if found.head_pose:
        yaw, pitch = map(math.degrees, found.head_pose)
    if found.visibility:
        visible = [
            probability(logit) if is_inside(point, size) else 0.0
            for logit, point in zip(found.visibility, found.points, strict=True)
        ]
        visibility = np.array(visible)
        if found.head_pose:
            quality = _quality(found, math.hypot(*found.head_pose), visible, openness)
    box, confidence = (left, top, right - left, bottom - top), probability(found.logit)
    points = tuple(found.points)
    return Face(points, confidence, box, id, yaw, pitch, openness, visibility, quality, predicted)


def _quality(
    found: Detection, turn: float, visible: Sequence[float], openness: tuple[float, float] | None
) -> float:
    """Large, sharp, frontal, uncovered and with open eyes. As a product, no merit hides a fault."""
    scale = abs(found.axis)
    blur = _PIXEL_BLUR / scale
    if found.log_blur and not math.isnan(found.log_blur[0]):
        blur = math.exp(sum(found.log_blur) / 2)
    opened = min(sum(openness) / (2 * _OPEN), 1.0) if openness else 0.5
    return (
        scale / (scale + _HALF_SIZE)
        / (1 + (blur / _HALF_BLUR) ** 2)
        * 0.5 ** ((turn / _HALF_TURN) ** 2)
        * (sum(visible) / len(visible)) ** 2
        * (_SHUT_QUALITY + (1 - _SHUT_QUALITY) * opened)
    )  # fmt: skip
