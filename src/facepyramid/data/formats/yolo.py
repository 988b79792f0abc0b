"""YOLO detection and pose folders: Ultralytics' with a `data.yaml`, and Darknet's without one.

Each picture has a text file, with a line for each object: its class, its box's centre and size,
and any points, all in shares of the picture's sides.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import yaml  # type: ignore[import-untyped]

from facepyramid.data.formats import sheets
from facepyramid.data.formats.markup import BY_COUNT, KNOWN_COUNTS, Markup
from facepyramid.data.formats.objects import Object, face_classes, labelled, object_of
from facepyramid.data.formats.splits import Assigned, split_named
from facepyramid.errors import InputError
from facepyramid.media.images.pictures import is_picture_name, read_size

DESCRIPTIONS = (".yaml", ".yml")
_CLASS_LISTS = ("obj.names", "classes.txt")
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test")
_FURTHEST = 2  # A box or a point may lie a little past the picture, but not by its whole side.

_Line = tuple[str, list[float]]  # where it stands, and its numbers


def is_yolo(folder: Path) -> bool:
    """By a description, or by one picture's label file."""
    return bool(_descriptions(folder)) or any(map(_label_file, _pictures_in(folder)))


def read_yolo(path: Path) -> list[Assigned]:
    """From its description or its folder. A picture without a label file has no face."""
    if path.is_dir() and (files := _descriptions(path)):
        if len(files) > 1:
            raise InputError(f"{path}: name one of {', '.join(file.name for file in files)}")
        path = files[0]
    folder, settings = (path, {}) if path.is_dir() else (path.parent, _settings(path))
    pictures = list(_listed(path, settings)) or [
        (split_named(str(picture.parent.relative_to(folder))), picture)
        for picture in _pictures_in(folder)
    ]
    lines = [_lines(picture) for _, picture in pictures]
    try:
        names = _class_names(folder, settings) or {
            int(numbers[0]): f"{numbers[0]:g}" for own in lines for _, numbers in own
        }
        markup, width = _markup(settings)
        faces = face_classes(names, names if markup.has_eyes and len(names) == 1 else ())
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: {error}") from error
    objects = []
    for (_, picture), own in zip(pictures, lines, strict=True):
        for where, (kind, *_) in own:
            if kind not in names:
                raise InputError(f"{where}: there is no class {kind:g}")
        own = [line for line in own if line[1][0] in faces]
        size = read_size(picture) if own else ()
        objects.append((picture, [_object(line, size, markup, width) for line in own]))
    return list(zip((split for split, _ in pictures), labelled(objects, markup), strict=True))


def _descriptions(folder: Path) -> list[Path]:
    files = [file for file in sheets.files(folder, "*") if file.suffix.lower() in DESCRIPTIONS]
    usual = [file for file in files if file.stem.lower() == "data"]
    return usual or [file for file in files if "names" in sheets.text(file)]


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(sheets.text(path))
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(settings, dict) or not {"names", "nc", "train"} & set(settings):
        raise InputError(f"{path}: describes no YOLO set: it has no names, nc or train")
    return settings


def _class_names(folder: Path, settings: dict[str, Any]) -> dict[int, str]:
    lists = (file for name in _CLASS_LISTS for file in sheets.files(folder, f"**/{name}"))
    if not (names := settings.get("names")) and (file := next(lists, None)):
        names = [text for _, text in sheets.lines(file)]
    names = [names] if isinstance(names, str) else names or []
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {int(number): str(name) for number, name in pairs}


def _markup(settings: dict[str, Any]) -> tuple[Markup, int]:
    """And how many numbers each point has."""
    if not (shape := settings.get("kpt_shape")):
        return Markup(()), 3
    if np.shape(shape) != (2,) or shape[1] not in (2, 3):
        raise ValueError(f"kpt_shape is {shape}, not the number of points and 2 or 3")
    (count, width), flipped = shape, settings.get("flip_idx") or []
    names = settings.get("kpt_names") or []
    if isinstance(names, dict):  # by class
        names = max(names.values(), key=len)
    if sorted(flipped) != list(range(count)) or flipped == sorted(flipped):
        flipped = []  # Roboflow writes the numbers in order where it knows no better.
    if len(names) == count and (markup := Markup.named(list(map(str, names)), flipped)).has_eyes:
        return markup, width
    if not all(str(name).isdecimal() for name in names) or not (known := BY_COUNT.get(count)):
        raise ValueError(
            f"kpt_names must name the {count} points, with right_eye and left_eye among them; "
            f"without names, only the usual markups of {KNOWN_COUNTS} points are known"
        )
    if flipped and [known.names[n] for n in flipped] != list(map(known.twin, known.names)):
        raise ValueError(f"flip_idx is not that of the usual {count} points; add kpt_names")
    return known, width


def _listed(description: Path, settings: dict[str, Any]) -> Iterator[tuple[str | None, Path]]:
    """A split names folders of pictures, or text files that list them."""
    folder = description.parent
    roots = [folder / str(settings.get("path") or "").replace("\\", "/"), folder]
    for key in _SPLIT_KEYS:
        entries = settings.get(key) or []
        for entry in map(str, entries if isinstance(entries, list) else [entries]):
            if not (place := _located(entry, roots)):
                if key == "test":  # Roboflow names it whether or not it is there.
                    continue
                raise InputError(f"{description}: {key} is {entry}, which is not there")
            if place.is_dir():
                yield from ((split_named(key), picture) for picture in _pictures_in(place))
                continue
            for line, name in sheets.lines(place):
                if not (picture := _located(name, [place.parent, *roots])):
                    raise InputError(f"{place}, line {line}: there is no {name}")
                yield split_named(key), picture


def _located(name: str, roots: Sequence[Path]) -> Path | None:
    """Tools put `../`, `data/` or their own machine's folders before a name, so its longest end
    that is there counts."""
    parts = PurePosixPath(name.replace("\\", "/")).parts or (".",)
    paths = (root.joinpath(*parts[first:]) for first in range(len(parts)) for root in roots)
    return next(filter(Path.exists, paths), None)


def _pictures_in(folder: Path) -> list[Path]:
    return list(filter(is_picture_name, sheets.files(folder, "**/*")))


def _label_file(picture: Path) -> Path | None:
    """Where the path's last `images` reads `labels`, or else beside the picture."""
    beside = picture.absolute().with_suffix(".txt")
    before, images, after = beside.as_posix().rpartition("/images/")
    places = [Path(f"{before}/labels/{after}")] * bool(images) + [beside]
    return next(filter(Path.is_file, places), None)


def _lines(picture: Path) -> list[_Line]:
    lines = []
    for line, text in sheets.lines(file) if (file := _label_file(picture)) else ():
        where = f"{file}, line {line}"
        try:
            lines.append((where, [sheets.number(word, is_small=True) for word in text.split()]))
        except ValueError as error:
            raise InputError(f"{where}: expected numbers such as 0.5, between spaces") from error
    return lines


def _object(line: _Line, size: Sequence[int], markup: Markup, width: int) -> Object:
    (where, numbers), count = line, 5 + width * len(markup.names)
    try:
        if len(numbers) not in (count, count + 1):  # A score or a track's id may follow.
            raise ValueError(
                f"{len(numbers)} numbers, not a class, a box and {len(markup.names)} points; "
                "points need a kpt_shape in data.yaml, and polygons are not read"
            )
        box, table = np.reshape(numbers[1:5], (2, 2)), np.reshape(numbers[5:count], (-1, width))
        # Without flags, an unlabelled point is at -1 or at 0.
        flags = table[:, 2] if width == 3 else table.min(1) > 0
        if max(abs(box).max(), abs(table[flags > 0, :2]).max(initial=0)) > _FURTHEST:
            raise ValueError("give shares of the picture's sides, from 0 to 1, and not pixels")
        centre, sides = box * size
        points = np.c_[table[:, :2] * size, flags.clip(0)].tolist()
        return object_of(numbers[0], markup, points, [*(centre - sides / 2), *sides])
    except ValueError as error:
        raise InputError(f"{where}: {error}") from error
