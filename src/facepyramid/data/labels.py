"""Readers for labelled pictures: `faces.csv`, BioID, and folders of backgrounds."""

import csv
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facepyramid.errors import InputError
from facepyramid.media.pictures import is_picture_name
from facepyramid.pose import Points

POINTS = ("right_eye", "left_eye", "nose", "mouth", "mouth_right", "mouth_left")
ANCHORS = [0, 1, 3]  # the points that a pose is fitted to
LANDMARKS = [0, 1, 2, 4, 5]  # the points of `Face.landmarks`
MIRRORED = [1, 0, 2, 3, 5, 4]  # what each point is called in a mirror

_UNLABELLED = complex(math.nan, math.nan)
_SPLITS = ("train", "val", "test")
_REQUIRED = ("image", "split", "right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")


@dataclass(frozen=True)
class LabelledPicture:
    path: Path
    faces: Points  # (faces, 6) in the order of POINTS; NaN where unlabelled


def read_faces_csv(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """The pictures of one split (or of all) in a `faces.csv`, in order of first mention."""
    faces: dict[str, list[list[complex]]] = {}
    for line, row in _rows(path):
        try:
            points = _face(row)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        if split in (None, row["split"].lower()):
            faces.setdefault(row["image"].replace("\\", "/"), []).append(points)
    return [LabelledPicture(path.parent / name, np.array(rows)) for name, rows in faces.items()]


def read_bioid(folder: Path) -> list[LabelledPicture]:
    """Each picture that has a `.eye` file: a comment line, then the left and the right eye."""
    pictures = []
    for path in _pictures_in(folder):
        label = path.with_suffix(".eye")
        lines = [line for line in _text(label).splitlines() if not line.lstrip().startswith("#")]
        try:
            left_x, left_y, right_x, right_y = map(_number, " ".join(lines).split())
        except ValueError as error:
            raise InputError(f"{label}: expected the four numbers LX LY RX RY") from error
        eyes = [complex(right_x, right_y), complex(left_x, left_y)]
        pictures.append(LabelledPicture(path, np.array([eyes + [_UNLABELLED] * 4])))
    return pictures


def read_backgrounds(folder: Path, split: str) -> list[LabelledPicture]:
    """Pictures with no face. Those whose name ends in 0 are `val`, the others `train`."""
    no_faces = np.empty((0, len(POINTS)), complex)
    return [
        LabelledPicture(path, no_faces)
        for path in _pictures_in(folder)
        if split == ("val" if path.stem.endswith("0") else "train")
    ]


def _pictures_in(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError.about(folder, error) from error
    return list(filter(is_picture_name, paths))


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except OSError as error:
        raise InputError.about(path, error) from error


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Line numbers and cells by column, from the header on. The header shows the delimiter."""
    lines = io.StringIO(_text(path)).readlines()
    start, delimiter, header = _find_header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            line, cells = start + reader.line_num, [cell.strip() for cell in cells]
            if not any(cells):
                continue
            if any(cells[len(header) :]) or any(header[len(cells) :]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under {len(header)} columns"
                )
            yield line, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}") from error


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t":
            names = (cell.strip(' "\n\t').lower() for cell in line.split(delimiter))
            header = [name.replace(" ", "_").replace("-", "_") for name in names]
            if "image" not in header or len(header) == 1:
                continue
            if missing := [name for name in _REQUIRED if name not in header]:
                raise InputError(f"{path}, line {number}: no column {', '.join(missing)}")
            if twice := [name for name in header if name and header.count(name) > 1]:
                raise InputError(f"{path}, line {number}: two columns are called {twice[0]}")
            return number, delimiter, header
    raise InputError(f"{path}: no header line with the columns {', '.join(_REQUIRED)}")


def _face(row: dict[str, str]) -> list[complex]:
    if empty := [name for name in _REQUIRED if not row[name]]:
        raise ValueError(f"{empty[0]} is empty")
    if row["split"].lower() not in _SPLITS:
        raise ValueError(f"split is {row['split']!r}, not one of {', '.join(_SPLITS)}")
    points = [_point(row, name) for name in POINTS]
    if points[0] == points[1]:
        raise ValueError("both eyes are at the same place")
    if math.isnan(points[3].real):
        points[3] = (points[4] + points[5]) / 2
    return points


def _point(row: dict[str, str], name: str) -> complex:
    x, y = row.get(f"{name}_x", ""), row.get(f"{name}_y", "")
    if not x and not y:
        return _UNLABELLED
    try:
        return complex(_number(x), _number(y))
    except ValueError:
        raise ValueError(f"{name} is ({x!r}, {y!r}), not two numbers such as 1234.5") from None


def _number(text: str) -> float:
    whole, comma, decimals = text.partition(",")
    # "1,234" is a thousand in one country and about one in another.
    ambiguous = comma and len(decimals) == 3 and len(whole) == 1 and whole != "0"
    value = float(text.replace(",", "."))
    if ambiguous or not math.isfinite(value):
        raise ValueError(text)
    return value
