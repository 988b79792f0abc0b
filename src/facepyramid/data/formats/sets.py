"""A labelled set in any of the layouts that are read."""

import zipfile
from collections.abc import Callable
from pathlib import Path

from facepyramid.data.formats import pts, sheets, yolo
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.coco import coco_files, read_coco
from facepyramid.data.formats.labels import SETS_READ, LabelledPicture, read_faces_csv
from facepyramid.data.formats.splits import Assigned, of_split
from facepyramid.data.formats.wider import is_wider, read_wider_set
from facepyramid.errors import InputError

_Reader = Callable[[Path, str | None], list[LabelledPicture]]


def read_set(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """One split, or all, of a set's label file or of the folder that holds it."""
    return _reader(path)(table_of(path) or path, split)


def read_labelled(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """As `read_set`, but a set without any face is refused."""
    pictures = read_set(path, split)
    if not any(len(picture.faces) for picture in pictures):
        where = f" in the {split} split" if split else ""
        raise InputError(f"{path}: holds no labelled face{where}")
    return pictures


def is_bioid(path: Path) -> bool:
    return _reader(path) is read_bioid


def table_of(path: Path) -> Path | None:
    """The set's `faces.csv`, if it is of that kind."""
    if path.is_dir():
        return table if (table := path / "faces.csv").exists() else None
    others = ".zip", ".json", ".jsonl", ".coco", ".xml", ".pts", *yolo.DESCRIPTIONS
    return None if path.suffix.lower() in others else path


def _reader(path: Path) -> _Reader:
    if table_of(path):
        return read_faces_csv
    if path.is_dir():
        return _folders_reader(path)
    suffix = path.suffix.lower()
    if suffix == ".zip":
        _check_is_bioid(path)
        return read_bioid
    if suffix in (".xml", ".pts"):
        raise InputError(f"{path}: not a whole set in a known format; {SETS_READ}")
    return _divided(yolo.read_yolo if suffix in yolo.DESCRIPTIONS else read_coco)


def _folders_reader(folder: Path) -> _Reader:
    """The most telling signs come first, since sets hold stray text and JSON files."""
    if is_wider(folder):
        return _divided(read_wider_set)
    if not (files := coco_files(folder)):
        if any(folder.rglob("*.[eE][yY][eE]")):
            return read_bioid
        if any(folder.glob(pts.PATTERN)):
            return _divided(pts.read_pts)
        if yolo.is_yolo(folder):
            return _divided(yolo.read_yolo)
    if not (files := files or sheets.files(folder, "*.json")):
        raise InputError(f"{folder}: holds no faces.csv or other labels; {SETS_READ}")
    return _divided(lambda _: [each for file in files for each in read_coco(file)])


def _divided(read: Callable[[Path], list[Assigned]]) -> _Reader:
    return lambda path, split: of_split(read(path), split)


def _check_is_bioid(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError.about(path, error) from error
    if not any(name.lower().endswith(".eye") for name in names):
        raise InputError(f"{path}: holds no .eye files; only BioID is read packed, so unpack it")
