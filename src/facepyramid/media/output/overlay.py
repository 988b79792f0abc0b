"""Faces drawn on their picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from facepyramid.face import Face
from facepyramid.media.images.sampling import Pixels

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
        thickness = max(round(scale / 25), 1 + (scale > 12))
        corners = (round(x), round(y)), (round(x + width), round(y + height))
        cv2.rectangle(canvas, *corners, colour, thickness)
        for point in face.points:
            centre, radius = (_fixed(point.real), _fixed(point.imag)), _fixed(max(scale / 25, 1))
            cv2.circle(canvas, centre, radius, colour, cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)
        label = f"{face.confidence:.2f}" if face.id is None else f"#{face.id} {face.confidence:.2f}"
        _tag(canvas, label, corners[0], max(scale / 100, 0.4), colour)
    return canvas


def _tag(
    canvas: Pixels, text: str, at: tuple[int, int], size: float, colour: Sequence[int]
) -> None:
    """Black on colour, to be legible on any background."""
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, 1 + int(size)
    (width, height), _ = cv2.getTextSize(text, font, size, weight)
    x, y = at[0], max(at[1], height + 4)
    cv2.rectangle(canvas, (x, y - height - 4), (x + width + 4, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + 2, y - 3), font, size, (0, 0, 0), weight, cv2.LINE_AA)


def _fixed(value: float) -> int:
    return round(value * 2**_FRACTION_BITS)
