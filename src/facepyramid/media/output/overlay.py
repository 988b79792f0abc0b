"""Faces drawn on their picture."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from facepyramid.face import Face
from facepyramid.media.images.canvas import Canvas
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.results import visible

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = (
    (86, 180, 233),
    (230, 159, 0),
    (0, 158, 115),
    (240, 228, 66),
    (204, 121, 167),
    (213, 94, 0),
)
_SHUT = 0.3  # of an eye's openness
_FRACTION_BITS = 4  # OpenCV draws at sub-pixel positions given in fixed point.


def annotated(pixels: Pixels, faces: Sequence[Face]) -> Pixels:
    """An RGB copy, drawn on."""
    return draw(Canvas.of(pixels), faces).planes[0]


def draw(canvas: Canvas, faces: Sequence[Face]) -> Canvas:
    """Each face's box, landmarks, confidence, id and quality, and a line the way it points.
    A hidden landmark is a ring, a shut eye a dash, and a predicted face has only corners."""
    boxes = np.reshape([face.box for face in faces], (-1, 4))
    for n, face in enumerate(faces):
        levels = canvas.levels(_COLOURS[(face.id or 0) % len(_COLOURS)])
        for (plane, zoom), colour in zip(canvas.layers(), levels, strict=True):
            _outline(plane, zoom, face, colour)
        if tag := _clear_tag(face, np.delete(boxes, n, 0)):
            _draw_tag(canvas, *tag, levels)
    return canvas


def _outline(plane: np.ndarray, zoom: float, face: Face, colour: Sequence[float]) -> None:
    scale = face.pose.scale
    x, y, width, height = face.box
    thickness = max(round(max(scale / 25, 1 + (scale > 12)) * zoom), 1)

    def line(start: complex, end: complex, kind: int = cv2.LINE_AA) -> None:
        ends = _fixed(start, zoom), _fixed(end, zoom)
        cv2.line(plane, *ends, colour, thickness, kind, _FRACTION_BITS)

    corners = np.array([x, x + width, x + width, x]) + 1j * np.array([y, y, y + height, y + height])
    if face.predicted:
        for corner, after in zip(corners, np.roll(corners, 1), strict=True):
            line(corner, corner + (after - corner) / 4, cv2.LINE_8)
            line(after, after + (corner - after) / 4, cv2.LINE_8)
    else:
        first, last = (_fixed(corner, zoom) for corner in corners[::2])
        cv2.rectangle(plane, first, last, colour, thickness, cv2.LINE_8, _FRACTION_BITS)
    radius = round(max(scale / 25, 1) * zoom * 2**_FRACTION_BITS)
    openness = [*(face.eye_openness or (1, 1)), 1, 1, 1]
    for point, is_seen, opening in zip(face.points, visible(face), openness, strict=True):
        if is_seen and opening < _SHUT:
            line(point - face.pose.axis / 8, point + face.pose.axis / 8)
        else:
            size, fill = (radius, cv2.FILLED) if is_seen else (2 * radius, 1)
            cv2.circle(plane, _fixed(point, zoom), size, colour, fill, cv2.LINE_AA, _FRACTION_BITS)
    if face.yaw is not None and face.pitch is not None:
        yaw, pitch = math.radians(face.yaw), math.radians(face.pitch)
        ahead = complex(math.sin(yaw) * math.cos(pitch), -math.sin(pitch))
        line(face.points[2], face.points[2] + ahead * face.pose.axis)


def _clear_tag(face: Face, others: np.ndarray) -> tuple[np.ndarray, int, int] | None:
    """A tag's ink, left and top. One that would reach past its own box and near another face loses
    its last words, so that a crowd stays visible."""
    words = [f"#{face.id}"] * (face.id is not None) + [f"{face.confidence:.2f}"]
    words += [] if face.quality is None else [f"q{face.quality:.2f}"]
    size = max(face.pose.scale / 100, 0.4)
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, 1 + int(size)
    starts, ends = others[:, :2] - others[:, 2:], others[:, :2] + 2 * others[:, 2:]
    for text in (" ".join(words[:count]) for count in range(len(words), 0, -1)):
        (width, height), _ = cv2.getTextSize(text, font, size, weight)
        width, height = (width + 6) & -2, (height + 6) & -2
        left, top = int(max(face.box[0], 0)) & -2, int(max(face.box[1] - height, 0)) & -2
        covers = ((starts < (left + width, top + height)) & (ends > (left, top))).all(1).any()
        if width <= face.box[2] or not covers:
            ink = np.zeros((height, width), np.uint8)
            cv2.putText(ink, text, (2, height - 4), font, size, (255,), weight, cv2.LINE_AA)
            return ink, left, top
    return None


def _draw_tag(
    canvas: Canvas, ink: np.ndarray, left: int, top: int, levels: Sequence[Sequence[float]]
) -> None:
    """Black on colour, to be legible on any background."""
    blacks = canvas.levels((0, 0, 0))
    for (plane, zoom), colour, black in zip(canvas.layers(), levels, blacks, strict=True):
        share = ink[:: round(1 / zoom), :: round(1 / zoom), None] / 255
        place = np.atleast_3d(plane)[int(top * zoom) :, int(left * zoom) :]
        tag = (colour + share * np.subtract(black, colour))[: place.shape[0], : place.shape[1]]
        place[: tag.shape[0], : tag.shape[1]] = tag.round()


def _fixed(point: complex, zoom: float) -> tuple[int, int]:
    point = ((point + 0.5 + 0.5j) * zoom - 0.5 - 0.5j) * 2**_FRACTION_BITS
    return round(point.real), round(point.imag)
