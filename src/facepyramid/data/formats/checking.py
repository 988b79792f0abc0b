"""Faults that labelled sets commonly have."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import COLUMNS, POINTS, LabelledPicture
from facepyramid.errors import InputError
from facepyramid.pose import Points

_SWAPPED = "the eyes look swapped; right and left are the subject's"


def faults(picture: LabelledPicture) -> Iterator[str]:
    """One line for each."""
    try:
        height, width = picture.pixels().shape[:2]
    except InputError as error:
        yield str(error)
        return
    rows = [
        face.tobytes() + box.tobytes()
        for face, box in zip(picture.faces, picture.details["box"], strict=True)
    ]
    firsts = {row: number for number, row in reversed(list(enumerate(rows, 1)))}
    for number, face in enumerate(picture.faces, 1):
        where = f"{_name(picture)}, face {number}"
        if (first := firsts[rows[number - 1]]) != number:
            yield f"{where}: repeats face {first}"
        x, y = face.real + 0.5, face.imag + 0.5
        for index in np.flatnonzero((x < 0) | (x > width) | (y < 0) | (y > height)):
            at = f"({face[index].real:g}, {face[index].imag:g})"
            yield f"{where}: {POINTS[index]} {at} lies outside the {width}x{height} picture"
        if eyes_look_swapped(face):
            yield f"{where}: {_SWAPPED}"


def faults_of_the_whole(
    path: Path, splits: Mapping[str, Sequence[LabelledPicture]]
) -> Iterator[str]:
    """One line for each column that looks like a label but is not read, and for each picture that
    is in two splits."""
    table = path / "faces.csv" if path.is_dir() else path
    if table.is_file() and table.suffix.lower() not in (".json", ".zip"):
        for name in sheets.columns(table, ("image", "split")):
            if name.endswith(("_x", "_y", "_openness", "_visibility")) and name not in COLUMNS:
                yield f"{table}: the column {name} is not read; the points are {', '.join(POINTS)}"
    first: dict[tuple[str, int | None], str] = {}
    for split, pictures in splits.items():
        for picture in pictures:
            other = first.setdefault((os.path.normpath(str(picture.path)), picture.frame), split)
            if other != split:
                yield f"{_name(picture)}: is in both {other} and {split}"


def refuse_swapped_eyes(pictures: Iterable[LabelledPicture]) -> None:
    """They would teach a face's pose upside down."""
    for picture in pictures:
        if not np.isnan(picture.details["box"]).any():  # In profile, the eyes may cross.
            continue
        for number, face in enumerate(picture.faces, 1):
            if eyes_look_swapped(face):
                raise InputError(f"{_name(picture)}, face {number}: {_SWAPPED}")


def eyes_look_swapped(face: Points) -> bool:
    """Whether the nose and mouth lie above the eyes or, without them, the face is upside down."""
    lower = face[2:][~np.isnan(face[2:])]
    down = lower.mean() - face[:2].mean() if len(lower) else 1j
    return bool((down * (face[1] - face[0]).conjugate()).imag < 0)


def _name(picture: LabelledPicture) -> str:
    return str(picture.path) + ("" if picture.frame is None else f", frame {picture.frame}")
