"""A clip's labelled tracks: a table with the columns `frame,id,x,y,w,h`, or MOT Challenge text."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import read_boxes
from facepyramid.errors import InputError

_COLUMNS = ("frame", "id", "x", "y", "w", "h")

_Face = tuple[list[float], bool]  # its box, and whether it counts
_Rows = Iterator[tuple[int, float, str, _Face]]  # the line, the frame and the id of each face


class Tracks(NamedTuple):
    """The labelled faces of one frame."""

    ids: np.ndarray  # (faces,)
    boxes: np.ndarray  # (faces, 4) x, y, width and height
    counted: np.ndarray  # (faces,) False for one that a tracker may report or not

    @classmethod
    def of(cls, faces: dict[int, _Face]) -> Self:
        boxes = np.reshape([box for box, _ in faces.values()], (-1, 4))
        counted = np.array([counts for _, counts in faces.values()], bool)
        return cls(np.array(list(faces), int), boxes, counted)


def read_tracks(path: Path) -> dict[int, Tracks]:
    """By frame, from 0. A table labels the frames that it names, and without the column `id` it
    follows one face. MOT text labels every frame up to its last."""
    lines = [line.strip() for line in sheets.text(path).splitlines()]
    is_mot = not any("frame" in line.lower() for line in lines)  # It has no header.
    if not is_mot and not any("id" in row for _, row in sheets.rows(path, _COLUMNS[:1])):
        return {frame: Tracks.of({0: (box, True)}) for frame, box in read_boxes(path).items()}
    frames: dict[int, dict[int, _Face]] = {}
    numbers: dict[str, int] = {}
    for line, frame, id, face in _mot_rows(path, lines) if is_mot else _table_rows(path):
        if frame < 0 or frame % 1:
            raise InputError(f"{path}, line {line}: frames count from {int(is_mot)}")
        faces = frames.setdefault(int(frame), {})
        if (number := numbers.setdefault(id, len(numbers))) in faces:
            raise InputError(f"{path}, line {line}: id {id} is in that frame already")
        faces[number] = face
    if not frames:
        raise InputError(f"{path}: holds no boxes")
    labelled = range(max(frames) + 1) if is_mot else sorted(frames)
    return {frame: Tracks.of(frames.get(frame, {})) for frame in labelled}


def _table_rows(path: Path) -> _Rows:
    for line, row in sheets.rows(path, _COLUMNS):
        frame, *box = _numbers(path, line, [row[name] for name in _COLUMNS if name != "id"])
        yield line, frame, row["id"], (box, True)


def _mot_rows(path: Path, lines: list[str]) -> _Rows:
    """Frames and pixels count from 1. A seventh number of 0 marks a face that does not count."""
    for line, text in enumerate(lines, 1):
        delimiter = next((each for each in ";\t," if each in text), " ")
        if any(words := next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))):
            frame, id, x, y, w, h, counts = _numbers(path, line, [*words, "1"][:7], 7)
            yield line, frame - 1, f"{id:.0f}", ([x - 1, y - 1, w, h], counts != 0)


def _numbers(path: Path, line: int, cells: list[str], count: int = 5) -> list[float]:
    try:
        return np.reshape([sheets.number(cell) for cell in cells], count).tolist()
    except ValueError as error:
        raise InputError(
            f"{path}, line {line}: expected a frame, an id, and a box of numbers such as 12.5; "
            "a table starts with the header frame,x,y,w,h, and id for several faces"
        ) from error
