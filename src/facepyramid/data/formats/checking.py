"""Faults that labelled sets commonly have."""

from collections.abc import Iterator

import numpy as np

from facepyramid.data.formats.labels import POINTS, LabelledPicture
from facepyramid.errors import InputError
from facepyramid.pose import Points


def faults(picture: LabelledPicture) -> Iterator[str]:
    """One line for each."""
    try:
        height, width = picture.pixels().shape[:2]
    except InputError as error:
        yield str(error)
        return
    for number, face in enumerate(picture.faces, 1):
        frame = "" if picture.frame is None else f", frame {picture.frame}"
        where = f"{picture.path}{frame}, face {number}"
        x, y = face.real + 0.5, face.imag + 0.5
        for index in np.flatnonzero((x < 0) | (x > width) | (y < 0) | (y > height)):
            at = f"({face[index].real:g}, {face[index].imag:g})"
            yield f"{where}: {POINTS[index]} {at} lies outside the {width}x{height} picture"
        if eyes_look_swapped(face):
            yield f"{where}: the eyes look swapped; right and left are the subject's"


def eyes_look_swapped(face: Points) -> bool:
    """Whether the nose and mouth lie above the eyes or, without them, the face is upside down."""
    lower = face[2:][~np.isnan(face[2:])]
    down = lower.mean() - face[:2].mean() if len(lower) else 1j
    return bool((down / (face[1] - face[0])).imag < 0)
