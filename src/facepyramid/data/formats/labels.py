"""Readers for labels: `faces.csv`, a clip's boxes, and folders of backgrounds."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.errors import InputError
from facepyramid.media.images.pictures import is_picture_name, read_pixels
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.rewinding import Reel
from facepyramid.pose import Points

POINTS = ("right_eye", "left_eye", "nose", "mouth", "mouth_right", "mouth_left")
ANCHORS = [0, 1, 3]  # the points that a pose is fitted to
LANDMARKS = [0, 1, 2, 4, 5]  # the points of `Face.landmarks`
MIRRORED = [1, 0, 2, 3, 5, 4]  # what each point is called in a mirror

UNLABELLED = complex(math.nan, math.nan)
_BOX_COLUMNS = ("frame", "x", "y", "w", "h")
_SPLITS = ("train", "val", "test")
_REQUIRED = ("image", "split", "right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")


@dataclass(frozen=True)
class LabelledPicture:
    path: sheets.File
    faces: Points  # (faces, 6) in the order of POINTS; NaN where unlabelled
    frame: int | None = None  # its number, where `path` is a video
    reel: Reel | None = field(default=None, compare=False)  # shared by a set's frames

    def pixels(self, colour: bool = True) -> Pixels:
        if self.reel and self.frame is not None:
            return self.reel.frame(str(self.path), self.frame).rgb()
        if isinstance(self.path, Path):
            return read_pixels(self.path, colour)
        content = sheets.content(self.path)
        try:
            return read_pixels(content, colour)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error


def read_faces_csv(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """The pictures of one split (or of all) in a `faces.csv`, in order of first mention.
    A video's frames stand together and in order."""
    faces: dict[str, dict[int | None, list[list[complex]]]] = {}
    for line, row in sheets.rows(path, _REQUIRED):
        try:
            points, frame = _face(row), _frame(row)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
        if split in (None, row["split"].lower()):
            faces.setdefault(row["image"].replace("\\", "/"), {}).setdefault(frame, []).append(
                points
            )
    pictures, reel = [], Reel()
    for name, frames in faces.items():
        for frame in sorted(frames, key=lambda number: number or 0):
            pictures.append(
                LabelledPicture(path.parent / name, np.array(frames[frame]), frame, reel)
            )
    return pictures


def read_boxes(path: Path) -> dict[int, list[float]]:
    """One face's box in each labelled frame of a clip, from the columns `frame,x,y,w,h`."""
    boxes: dict[int, list[float]] = {}
    for line, row in sheets.rows(path, _BOX_COLUMNS):
        try:
            frame, *box = (sheets.number(row[name]) for name in _BOX_COLUMNS)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: expected five numbers such as 12.5") from error
        if frame < 0 or frame % 1 or int(frame) in boxes:
            raise InputError(f"{path}, line {line}: frames count from 0, and each has one line")
        boxes[int(frame)] = box
    if not boxes:
        raise InputError(f"{path}: holds no boxes")
    return boxes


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


def _face(row: dict[str, str]) -> list[complex]:
    if row["split"].lower() not in _SPLITS:
        raise ValueError(f"split is {row['split']!r}, not one of {', '.join(_SPLITS)}")
    return face_of([_point(row, name) for name in POINTS])


def _frame(row: dict[str, str]) -> int | None:
    if not (cell := row.get("frame", "")):
        return None
    whole, _, decimals = cell.replace(",", ".").partition(".")
    if not whole.isdecimal() or decimals not in ("", "0", "00"):
        raise ValueError(f"frame is {cell!r}, not a whole number from 0")
    return int(whole)


def face_of(points: list[complex]) -> list[complex]:
    """Checked, and with the mouth's centre taken from its corners where it is unlabelled."""
    if points[0] == points[1]:
        raise ValueError("both eyes are at the same place")
    if math.isnan(points[3].real):
        points[3] = (points[4] + points[5]) / 2
    return points


def _point(row: dict[str, str], name: str) -> complex:
    x, y = row.get(f"{name}_x", ""), row.get(f"{name}_y", "")
    if not x and not y:
        return UNLABELLED
    try:
        return complex(sheets.number(x), sheets.number(y))
    except ValueError:
        raise ValueError(f"{name} is ({x!r}, {y!r}), not two numbers such as 1234.5") from None
