"""A labelled set in any of the layouts that are read."""

from pathlib import Path

from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.coco import coco_files, read_coco
from facepyramid.data.formats.labels import LabelledPicture, read_faces_csv
from facepyramid.errors import InputError


def read_set(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """One split, or all, of a `faces.csv`, a COCO file or BioID, or of a folder that holds one."""
    if is_bioid(path):
        return read_bioid(path, split)
    if path.suffix.lower() == ".json":
        return read_coco(path, split)
    if not path.is_dir():
        return read_faces_csv(path, split)
    if (path / "faces.csv").exists():
        return read_faces_csv(path / "faces.csv", split)
    return [picture for file in coco_files(path) for picture in read_coco(file, split)]


def read_labelled(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """As `read_set`, but a set without any face is refused."""
    pictures = read_set(path, split)
    if not any(len(picture.faces) for picture in pictures):
        where = f" in the {split} split" if split else ""
        raise InputError(f"{path}: holds no labelled face{where}")
    return pictures


def is_bioid(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() == ".zip"
    if (path / "faces.csv").exists() or coco_files(path):
        return False
    if not any(path.rglob("*.[eE][yY][eE]")):
        raise InputError(f"{path}: holds no faces.csv, annotations/*keypoints*.json or .eye files")
    return True
