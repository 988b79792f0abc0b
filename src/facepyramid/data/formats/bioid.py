"""The BioID face database: its folder or its zip, with PGM or any other pictures."""

import random
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import UNLABELLED, LabelledPicture
from facepyramid.errors import InputError
from facepyramid.media.images.pictures import is_picture_name

_SPLITS = ("train", "test")
_TEST_SHARE, _SPLIT_SEED = 521 / 1521, 2004


def read_bioid(source: Path, split: str | None = None) -> list[LabelledPicture]:
    """The pictures of one split (or of all), by name, each with the eyes of its `.eye` file.

    A `split.csv` beside them, with the columns `image` and `split`, divides them. Without one, a
    fixed draw puts 521 of the 1,521 in `test`, and keeps pictures that occur twice in `train`.
    """
    files = _files(source)
    paths = [files[name] for name in sorted(files) if is_picture_name(Path(name))]
    if not paths:
        raise InputError(f"{source}: holds no pictures")
    if split is not None:
        listed = files.get("split.csv")
        splits = _listed_splits(listed, paths) if listed else _drawn_splits(paths)
        paths = [path for path, its in zip(paths, splits, strict=True) if its == split]
    if unlabelled := [path for path in paths if f"{path.stem.lower()}.eye" not in files]:
        raise InputError(f"{unlabelled[0]}: there is no {unlabelled[0].stem}.eye beside it")
    return [LabelledPicture(path, _eyes(files[f"{path.stem.lower()}.eye"])) for path in paths]


def read_bioid_held_out(path: Path, split: str, held_out: int) -> list[LabelledPicture]:
    """BioID has no `val` split, so this many of its training pictures serve as one."""
    pictures = read_bioid(path, "train")
    is_held_out = np.random.default_rng(0).permutation(len(pictures)) < held_out
    return [
        each for each, out in zip(pictures, is_held_out, strict=True) if out == (split == "val")
    ]


def _files(source: Path) -> dict[str, sheets.File]:
    """By lower-case name. An archive, packed or not, may wrap them in one folder."""
    try:
        folder: sheets.File = zipfile.Path(source) if source.is_file() else source
        while len(entries := list(_visible(folder))) == 1 and entries[0].is_dir():
            folder = entries[0]
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError.about(source, error) from error
    return {entry.name.lower(): entry for entry in entries}


def _visible(folder: sheets.File) -> Iterator[sheets.File]:
    return (entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX")))


def _eyes(label: sheets.File) -> np.ndarray:
    """A `.eye` file has a comment line, then the left and the right eye."""
    lines = [line for line in sheets.text(label).splitlines() if not line.lstrip().startswith("#")]
    try:
        left_x, left_y, right_x, right_y = map(sheets.number, " ".join(lines).split())
    except ValueError as error:
        raise InputError(f"{label}: expected the four numbers LX LY RX RY") from error
    return np.array([[complex(right_x, right_y), complex(left_x, left_y)] + [UNLABELLED] * 4])


def _listed_splits(table: sheets.File, paths: list[sheets.File]) -> list[str]:
    splits: dict[str, str] = {}
    for line, row in sheets.rows(table, ("image", "split")):
        name, split = Path(row["image"]).stem.lower(), row["split"].lower()
        if split not in _SPLITS:
            raise InputError(f"{table}, line {line}: split is {row['split']!r}, not train or test")
        if splits.setdefault(name, split) != split:
            raise InputError(f"{table}, line {line}: {row['image']} is in both splits")
    if unlisted := [path.name for path in paths if path.stem.lower() not in splits]:
        raise InputError(f"{table}: no line for {unlisted[0]}")
    return [splits[path.stem.lower()] for path in paths]


def _drawn_splits(paths: list[sheets.File]) -> list[str]:
    contents = [sheets.content(path) for path in paths]
    copies = Counter(contents)
    unique = [n for n, content in enumerate(contents) if copies[content] == 1]
    random.Random(_SPLIT_SEED).shuffle(unique)
    test = set(unique[: round(_TEST_SHARE * len(paths))])
    return ["test" if n in test else "train" for n in range(len(paths))]
