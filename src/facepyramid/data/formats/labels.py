"""Readers for labels: `faces.csv`, a clip's boxes, and folders of backgrounds."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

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

BOX_SIDE = 2.5  # √(width × height) of a face's box, in eye distances
UNLABELLED = complex(math.nan, math.nan)
_BOX_COLUMNS = ("frame", "x", "y", "w", "h")
_SPLITS = ("train", "val", "test")
_EYE_COLUMNS = ("right_eye_x", "right_eye_y", "left_eye_x", "left_eye_y")
_FACE_BOX = ("box_x", "box_y", "box_w", "box_h")

# What may be known of a face besides its points: its columns, the least and the greatest value,
# and what an empty cell means.
_DETAILS: dict[str, tuple[Sequence[str], float, float, float]] = {
    "box": (_FACE_BOX, -math.inf, math.inf, math.nan),
    "confidence": (["confidence"], 0, 1, 1),
    "ignore": (["ignore"], 0, 1, 0),
    "precision": (["precision"], 0, 1, 1),
    "head_pose": (["yaw", "pitch"], -180, 180, math.nan),
    "openness": ([f"{name}_openness" for name in POINTS[:2]], 0, math.inf, math.nan),
    "visibility": ([f"{POINTS[n]}_visibility" for n in LANDMARKS], 0, 1, math.nan),
}
DETAILS = np.dtype(
    [(name, float, (len(own),) if own[1:] else ()) for name, (own, *_) in _DETAILS.items()]
)
_CELLS = [(c, low, high, empty) for own, low, high, empty in _DETAILS.values() for c in own]
COLUMNS = {f"{name}_{axis}" for name in POINTS for axis in "xy"} | {name for name, *_ in _CELLS}
_SHARES = "give pixels, not shares of the picture"

Row = tuple[list[complex], list[float]]  # one face's points and details


def plain_details(count: int) -> np.ndarray:
    """For sure faces of which only the points are known."""
    return np.tile([float(empty) for *_, empty in _CELLS], count).view(DETAILS)


@dataclass(frozen=True)
class LabelledPicture:
    path: sheets.File
    faces: Points  # (faces, 6) in the order of POINTS; NaN where unlabelled
    frame: int | None = None  # its number, where `path` is a video
    reel: Reel | None = field(default=None, compare=False)  # shared by a set's frames
    given: np.ndarray | None = None  # the `details`, where the set has any

    @classmethod
    def of(
        cls, path: Path, rows: Sequence[Row], frame: int | None = None, reel: Reel | None = None
    ) -> Self:
        points = np.array([each for each, _ in rows], complex).reshape(-1, len(POINTS))
        details = np.array([each for _, each in rows], float).ravel().view(DETAILS)
        return cls(path, points, frame, reel, details)

    @property
    def details(self) -> np.ndarray:
        """(faces,) records of `DETAILS`; NaN where unlabelled."""
        return plain_details(len(self.faces)) if self.given is None else self.given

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
    has_boxes = _FACE_BOX[0] in sheets.columns(path, ("image", "split"))
    faces: dict[str, dict[int | None, list[Row]]] = {}
    for line, row in sheets.rows(path, ("image", "split", *_EYE_COLUMNS * (not has_boxes))):
        try:
            if row["split"].lower() not in _SPLITS:
                raise ValueError(f"split is {row['split']!r}, not one of {', '.join(_SPLITS)}")
            if split in (None, row["split"].lower()):
                frames = faces.setdefault(row["image"].replace("\\", "/"), {})
                frames.setdefault(_frame(row), []).extend(_face(row))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    pictures, reel = [], Reel()
    for name, frames in faces.items():
        for frame in sorted(frames, key=lambda number: number or 0):
            pictures.append(LabelledPicture.of(path.parent / name, frames[frame], frame, reel))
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


def _face(row: dict[str, str]) -> list[Row]:
    """One face's points and details, or none for the row of a picture without faces."""
    points = [_point(row, name) for name in POINTS]
    details = [_detail(row, *cell) for cell in _CELLS]
    box = details[: len(_FACE_BOX)]
    if not any(map(math.isnan, box)) and min(box[2:]) > 0:
        if max(box) <= 1:
            raise ValueError(f"the box lies within one pixel: {_SHARES}")
        return [(face_of(points, has_box=True), details)]
    if not all(map(math.isnan, box)):
        raise ValueError(f"a box needs {', '.join(_FACE_BOX)}, and sides above 0")
    if all(map(cmath.isnan, points)):
        return []
    if any(map(cmath.isnan, points[:2])):
        raise ValueError("a face needs both eyes or a box")
    return [(face_of(points), details)]


def _detail(row: dict[str, str], column: str, low: float, high: float, empty: float) -> float:
    if not (cell := row.get(column)):
        return empty
    try:
        value = sheets.number(cell)
    except ValueError:
        raise ValueError(f"{column} is {cell!r}, not a number such as 0.5") from None
    if not low <= value <= high:
        raise ValueError(f"{column} is {cell}, not from {low:g} to {high:g}")
    return value


def _frame(row: dict[str, str]) -> int | None:
    if not (cell := row.get("frame", "")):
        return None
    whole, _, decimals = cell.replace(",", ".").partition(".")
    if not whole.isdecimal() or decimals not in ("", "0", "00"):
        raise ValueError(f"frame is {cell!r}, not a whole number from 0")
    return int(whole)


def face_of(points: list[complex], has_box: bool = False) -> list[complex]:
    """Checked, and with the mouth's centre taken from its corners where it is unlabelled."""
    if points[0] == points[1] and not has_box:  # In profile, one hides the other.
        raise ValueError("both eyes are at the same place")
    if all(0 <= eye.real <= 1 and 0 <= eye.imag <= 1 for eye in points[:2]):
        raise ValueError(f"both eyes lie within one pixel: {_SHARES}")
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
