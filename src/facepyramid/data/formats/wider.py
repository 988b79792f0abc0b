"""WIDER FACE (Yang, Luo, Loy and Tang, 2016) as it is distributed, with RetinaFace's points.

The files put (0, 0) at the top-left pixel's corner. What is read here has it at its centre.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import LabelledPicture, Row, face_of, plain_details
from facepyramid.data.formats.markup import BY_COUNT, UNLABELLED
from facepyramid.data.formats.splits import Assigned
from facepyramid.errors import InputError
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.images.sampling import Pixels
from facepyramid.pose import Points

ATTRIBUTES = ("blur", "expression", "illumination", "invalid", "occlusion", "pose")
LEVELS = ("easy", "medium", "hard")
BOX_FILE = "wider_face_{split}_bbx_gt.txt"
_TO_CENTRES = (0.5, 0.5, 0, 0)
_DEPTHS = "", "*/", "*/*/"  # The archives unpack their label files one or two folders down.

_Lines = Iterator[tuple[int, str]]
Landmarks = Mapping[str, tuple[np.ndarray, Points]]  # as `read_point_file` gives them


@dataclass(frozen=True)
class WiderPicture:
    name: str  # as the label files give it: event/picture.jpg
    path: Path
    boxes: np.ndarray  # (faces, 4) x, y, width and height
    attributes: dict[str, np.ndarray]  # for each of ATTRIBUTES, (faces,) grades; 0 is ordinary
    levels: dict[str, np.ndarray] = field(default_factory=dict)  # whether a face counts in each

    def pixels(self) -> Pixels:
        return read_pixels(self.path)


def is_wider(path: Path) -> bool:
    """A `faces.csv` in the folder comes first."""
    splits = (path / f"WIDER_{split}" for split in ("train", "val"))
    return any(map(Path.is_dir, splits)) and not (path / "faces.csv").exists()


def is_point_file(path: Path) -> bool:
    """RetinaFace's archive has a `label.txt` for each split, but points only for `train`."""
    is_train_labels = path.name == "label.txt" and path.parent.name not in ("val", "test")
    return is_train_labels or path.name == "train_landmarks.txt"


def read_wider(folder: Path, split: str = "val") -> list[WiderPicture]:
    """The pictures of a split that the folder holds, which may be only some of them.

    The val pictures come with their `levels`. In the train split, which has none, every valid
    face counts in the one level `all`.
    """
    pictures = _held(folder, split)
    if split != "val":
        return [replace(p, levels={"all": p.attributes["invalid"] == 0}) for p in pictures]
    for level in LEVELS:
        _add_level(pictures, level, _found(folder, f"wider_{level}_val.mat"))
    return pictures


def read_wider_set(folder: Path) -> list[Assigned]:
    """For training. The val part is what results are published on, so here it is the test split."""
    pictures: list[Assigned] = []
    for part, split in (("train", "train"), ("val", "test")):
        if (folder / f"WIDER_{part}").is_dir():
            landmarks = _landmarks(folder) if part == "train" else {}
            pictures += [
                (split, LabelledPicture.of(each.path, faces_of(each, landmarks)))
                for each in _held(folder, part)
            ]
    return pictures


def faces_of(picture: WiderPicture, landmarks: Landmarks) -> list[Row]:
    """With their points, where they have any. A face marked invalid is a region to ignore."""
    marked = zip(*landmarks.get(picture.name, ((), ())), strict=True)
    by_box = {tuple(box): points.tolist() for box, points in marked}
    details = plain_details(len(picture.boxes))
    details["box"], details["ignore"] = picture.boxes, picture.attributes["invalid"] > 0
    faces = []
    for box, own in zip(picture.boxes, details[:, None], strict=True):
        if box[2:].min() > 0:
            points = BY_COUNT[5].arranged(by_box.get(tuple(box), [UNLABELLED] * 5))
            faces.append((face_of(points, has_box=True), own.view(float).tolist()))
    return faces


def _landmarks(folder: Path) -> Landmarks:
    files = (file for depth in _DEPTHS for file in sheets.files(folder, f"{depth}*.txt"))
    return next(map(read_point_file, filter(is_point_file, files)), {})


def _held(folder: Path, split: str) -> list[WiderPicture]:
    images = folder / f"WIDER_{split}" / "images"
    listed = read_box_file(_found(folder, BOX_FILE.format(split=split)), images)
    if not (pictures := [each for each in listed if each.path.is_file()]):
        raise InputError(f"{images}: holds none of the pictures that the labels name")
    return pictures


def read_box_file(path: Path, images: Path) -> list[WiderPicture]:
    """Each picture has a line with its name, one with its number of faces, and one for each."""
    pictures, lines = [], sheets.lines(path)
    for _, name in lines:
        count = int(_next_numbers(path, lines, 1, f"the number of faces in {name}")[0])
        what = f"a box and {len(ATTRIBUTES)} attributes for {name}"
        # A picture with no face has a line of zeros all the same.
        rows = np.array([_next_numbers(path, lines, 10, what) for _ in range(max(count, 1))])
        rows, name = rows[: max(count, 0)], _picture_name(name)
        attributes = dict(zip(ATTRIBUTES, rows[:, 4:].T.astype(int), strict=True))
        pictures.append(WiderPicture(name, images / name, rows[:, :4] - _TO_CENTRES, attributes))
    return pictures


def read_point_file(path: Path) -> dict[str, tuple[np.ndarray, Points]]:
    """Each picture's (faces, 4) boxes and (faces, 5) landmarks, NaN where they are unlabelled.

    After `# name` comes a line a face: the box, x, y and a flag for each point, and a score.
    """
    rows: dict[str, list[np.ndarray]] = {}
    for line, text in sheets.lines(path):
        if text.startswith("#"):
            own = rows.setdefault(_picture_name(text[1:]), [])
        elif not rows:
            raise InputError(f"{path}, line {line}: expected # and a picture's name")
        else:
            own.append(_numbers(path, line, text, 20, "a box, five points and a score"))
    faces = {}
    for name, own in rows.items():
        table = np.reshape(own, (-1, 20))
        x, y, flags = table[:, 4:19].reshape(-1, 5, 3).transpose(2, 0, 1)
        points = np.where(flags < 0, complex(np.nan, np.nan), x - 0.5 + 1j * (y - 0.5))
        faces[name] = table[:, :4] - _TO_CENTRES, points
    return faces


def _add_level(pictures: list[WiderPicture], level: str, path: Path) -> None:
    # Here, because SciPy is slow to load.
    from scipy.io import loadmat, matlab  # type: ignore[import-untyped]

    try:
        cells = loadmat(path, variable_names=("file_list", "gt_list"))
        counted = {
            str(stem[0]): numbers.ravel().astype(int) - 1
            for stems, lists in zip(cells["file_list"].flat, cells["gt_list"].flat, strict=True)
            for stem, numbers in zip(stems.flat, lists.flat, strict=True)
        }
    except (OSError, ValueError, KeyError, IndexError, matlab.MatReadError) as error:
        raise InputError(f"{path}: not a whole ground-truth file of WIDER FACE") from error
    for picture in pictures:
        faces = counted.get(picture.path.stem)
        if faces is None or (faces >= len(picture.boxes)).any():
            raise InputError(f"{path}: does not agree with the boxes of {picture.name}")
        picture.levels[level] = np.isin(np.arange(len(picture.boxes)), faces)


def _found(folder: Path, name: str) -> Path:
    for depth in _DEPTHS:
        if paths := sheets.files(folder, depth + name):
            return paths[0]
    archive = "eval_tools.zip" if name.endswith(".mat") else "wider_face_split.zip"
    raise InputError(f"{folder}: holds no {name}; unpack WIDER FACE's {archive} there")


def _picture_name(text: str) -> str:
    return text.strip().replace("\\", "/")


def _next_numbers(path: Path, lines: _Lines, count: int, what: str) -> np.ndarray:
    if not (following := next(lines, None)):
        raise InputError(f"{path}: ends before {what}")
    return _numbers(path, *following, count, what)


def _numbers(path: Path, line: int, text: str, count: int, what: str) -> np.ndarray:
    try:
        return np.array([sheets.number(word) for word in text.split()]).reshape(count)
    except ValueError as error:
        raise InputError(f"{path}, line {line}: expected {what}") from error
