"""Faces drawn on their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from facepyramid.face import Face
from facepyramid.media.grey import Pixels

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = (
    (86, 180, 233),
    (230, 159, 0),
    (0, 158, 115),
    (240, 228, 66),
    (204, 121, 167),
    (213, 94, 0),
)
_FRACTION_BITS = 4  # OpenCV draws at sub-pixel positions given in fixed point.


def annotated(pixels: Pixels, faces: Sequence[Face]) -> Pixels:
    """An RGB copy with each face's box, landmarks, confidence and id."""
    canvas = np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels.copy()
    for face in faces:
        colour, scale = _COLOURS[(face.id or 0) % len(_COLOURS)], face.pose.scale
        x, y, width, height = face.box
        thickness = max(round(scale / 30), 1)
        corners = (round(x), round(y)), (round(x + width), round(y + height))
        cv2.rectangle(canvas, *corners, colour, thickness)
        for point in face.points:
            centre, radius = (_fixed(point.real), _fixed(point.imag)), _fixed(max(scale / 30, 0.8))
            cv2.circle(canvas, centre, radius, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)
        label = f"{face.confidence:.2f}" if face.id is None else f"#{face.id} {face.confidence:.2f}"
        size = max(scale / 100, 0.35)
        at = round(x), round(max(y - 3 * thickness, 26 * size))
        cv2.putText(
            canvas, label, at, cv2.FONT_HERSHEY_SIMPLEX, size, colour, thickness, cv2.LINE_AA
        )
    return canvas


def _fixed(value: float) -> int:
    return round(value * 2**_FRACTION_BITS)
