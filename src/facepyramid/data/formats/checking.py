"""Faults that labelled sets commonly have."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import DETAIL_COLUMNS, POINTS, LabelledPicture, point_columns
from facepyramid.data.formats.sets import table_of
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
    if table := table_of(path):
        header = sheets.columns(table, ("image",))
        points = [f"{name}_{axis}" for name in point_columns(header) for axis in "xy"]
        read = {*DETAIL_COLUMNS, *points}
        for name in header:
            if name.endswith(("_x", "_y", "_openness", "_visibility")) and name not in read:
                yield f"{table}: the column {name} is not read"
    first: dict[tuple[str, int | None], str] = {}
    for split, pictures in splits.items():
        for picture in pictures:
            other = first.setdefault((os.path.normpath(str(picture.path)), picture.frame), split)
            if other != split:
                yield f"{_name(picture)}: is in both {other} and {split}"


def refuse_swapped_eyes(pictures: Iterable[LabelledPicture]) -> None:
    """They would teach a face's pose upside down. In profile the eyes may cross, so faces with
    boxes are refused only where most are like that."""
    boxed, swapped = 0, []
    for picture in pictures:
        has_boxes = not np.isnan(picture.details["box"]).any()
        for number in np.flatnonzero(~np.isnan(picture.faces[:, :2]).any(1)):
            boxed += has_boxes
            if eyes_look_swapped(picture.faces[number]):
                swapped.append(f"{_name(picture)}, face {number + 1}: {_SWAPPED}")
                if not has_boxes:
                    raise InputError(swapped[-1])
    if 2 * len(swapped) > boxed:
        raise InputError(swapped[0])


def eyes_look_swapped(face: Points) -> bool:
    """Whether the nose and mouth lie above the eyes or, without them, the face is upside down."""
    lower = face[2:][~np.isnan(face[2:])]
    down = lower.mean() - face[:2].mean() if len(lower) else 1j
    return bool((down * (face[1] - face[0]).conjugate()).imag < 0)


def _name(picture: LabelledPicture) -> str:
    return str(picture.path) + ("" if picture.frame is None else f", frame {picture.frame}")
