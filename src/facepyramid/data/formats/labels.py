"""Readers for labels: `faces.csv`, a clip's boxes, and folders of backgrounds."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.markup import POINTS, UNLABELLED, USUAL, Markup
from facepyramid.data.formats.splits import SPLITS, of_split
from facepyramid.errors import InputError
from facepyramid.media.images.pictures import is_picture_name, read_pixels
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.rewinding import Reel
from facepyramid.pose import Points

ANCHORS = [0, 1, 3]  # the points that a pose is fitted to
LANDMARKS = [0, 1, 2, 4, 5]  # the points of `Face.landmarks`
MIRRORED = [1, 0, 2, 3, 5, 4]  # what each point is called in a mirror

BOX_SIDE = 2.5  # √(width × height) of a face's box, in eye distances
SETS_READ = (
    "a set is a faces.csv or the CSV of `detect`, COCO keypoints or boxes, a YOLO folder, "
    ".pts files, WIDER FACE or BioID"
)
_BOX_COLUMNS = ("frame", "x", "y", "w", "h")
_SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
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
DETAIL_COLUMNS = [name for name, *_ in _CELLS]
_SHARES = "give pixels, not shares of the picture"

Row = tuple[
    list[complex], list[float]
]  # one face's points, as its markup arranges them, and details


def plain_details(count: int) -> np.ndarray:
    """For sure faces of which only the points are known."""
    return np.tile([float(empty) for *_, empty in _CELLS], count).view(DETAILS)


def set_details(details: np.ndarray, values: Mapping[str, Any]) -> None:
    """Of one face, by their columns in `faces.csv`. None leaves one as it is."""
    for name, value in values.items():
        if value is not None:
            at = DETAIL_COLUMNS.index(name)
            details.view(float)[at] = _detail({name: f"{float(value)}"}, *_CELLS[at])


@dataclass(frozen=True)
class LabelledPicture:
    path: sheets.File
    faces: Points  # (faces, 6) in the order of POINTS; NaN where unlabelled
    frame: int | None = None  # its number, where `path` is a video
    reel: Reel | None = field(default=None, compare=False)  # shared by a set's frames
    given: np.ndarray | None = None  # the `details`, where the set has any
    markup: Markup = USUAL
    further: Points | None = None  # (faces, k) in the order of `markup.further`

    @classmethod
    def of(
        cls,
        path: Path,
        rows: Sequence[Row],
        frame: int | None = None,
        reel: Reel | None = None,
        markup: Markup = USUAL,
    ) -> Self:
        shape = len(rows), len(POINTS) + len(markup.further)
        points = np.array([each for each, _ in rows], complex).reshape(shape)
        details = np.array([each for _, each in rows], float).ravel().view(DETAILS)
        usual, further = points[:, : len(POINTS)].copy(), points[:, len(POINTS) :]
        return cls(path, usual, frame, reel, details, markup, further)

    def points(self, names: Sequence[str]) -> Points:
        """(faces, names); NaN where unlabelled, as for a name that the set does not have."""
        columns = dict(zip(POINTS, self.faces.T, strict=True))
        if self.further is not None:
            columns |= zip(self.markup.further, self.further.T, strict=True)
        unlabelled = np.full(len(self.faces), UNLABELLED)
        return np.stack([columns.get(name, unlabelled) for name in names], 1)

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
    """The pictures of one split (or of all) in a `faces.csv`, or in the CSV of `detect`, in order
    of first mention. A video's frames stand together and in order."""
    header = _header(path)
    columns = point_columns(header)
    try:
        markup = Markup.named(columns)
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    rows = list(sheets.rows(path, ("image", *_EYE_COLUMNS * (_FACE_BOX[0] not in header))))
    has_splits = any(row.get("split", "").lower() not in ("", "default") for _, row in rows)
    faces: dict[str, dict[int | None, list[Row]]] = {}
    for line, row in rows:
        try:
            if not has_splits or split in (None, _split(row)):
                frames = faces.setdefault(row["image"].replace("\\", "/"), {})
                frames.setdefault(_frame(row), []).extend(_face(row, columns, markup))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    # `detect` names pictures from the folder that it ran in.
    files = sheets.located(list(faces), [path.parent, *path.absolute().parents[1:], Path()])
    reel = Reel()
    pictures = [
        LabelledPicture.of(file, frames[frame], frame, reel, markup)
        for file, frames in zip(files, faces.values(), strict=True)
        for frame in sorted(frames, key=lambda number: number or 0)
    ]
    return pictures if has_splits else of_split([(None, each) for each in pictures], split)


def point_columns(header: Sequence[str]) -> list[str]:
    """The names that have a column `_x` and a column `_y`. One of `POINTS` must have both."""
    names = dict.fromkeys(column[:-2] for column in header if column.endswith(("_x", "_y")))
    paired = [name for name in names if {f"{name}_x", f"{name}_y"} <= {*header}]
    return [name for name in names if name in POINTS or (name in paired and name != "box")]


def _header(path: Path) -> list[str]:
    if sheets.text(path).startswith("index,time,"):
        raise InputError(f"{path}: names no pictures; `track --coco` saves a video's as labels")
    try:
        return sheets.columns(path, ("image",))
    except InputError as error:
        hint = f"; {SETS_READ}" * ("no header line" in str(error))
        raise InputError(f"{error}{hint}") from error


def _split(row: dict[str, str]) -> str:
    name = row["split"].lower()
    if (split := _SPLIT_NAMES.get(name, name)) not in SPLITS:
        raise ValueError(f"split is {row['split']!r}, not one of {', '.join(SPLITS)}")
    return split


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


def _face(row: dict[str, str], columns: Sequence[str], markup: Markup) -> list[Row]:
    """One face's points and details, or none for the row of a picture without faces."""
    points = markup.arranged([_point(row, name) for name in columns])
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
        value = sheets.number(cell, is_small=column not in _FACE_BOX)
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
