"""The public sets as their authors distribute them, and their conversion to `faces.csv`."""

import csv
import hashlib
import io
import math
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image
from tqdm import tqdm

from facepyramid.data.formats import sheets, wider
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import DETAIL_COLUMNS, face_of
from facepyramid.data.formats.markup import BY_COUNT, POINTS, UNLABELLED
from facepyramid.errors import InputError
from facepyramid.media.files import folder_written_whole
from facepyramid.media.images.pictures import read_pixels
from facepyramid.pose import Points

_NO_POINTS = [UNLABELLED] * len(POINTS)
_BOX_COLUMNS = ("box_x", "box_y", "box_w", "box_h", "ignore")


class _Label(NamedTuple):
    picture: str
    split: str
    points: list[complex]
    details: tuple[float, ...] = ()  # for its set's `columns`


_Labels = Iterator[_Label]


class _Original(NamedTuple):
    name: str
    label_file: str
    read: Callable[[Path, list[Path]], _Labels]  # takes the label file, and all the files
    longest_side: float
    eye_distance: float  # Pictures are shrunk until their smallest face's is at most this.
    columns: tuple[str, ...] = ()  # besides the points'


def prepare(sources: Sequence[Path], output: Path) -> Iterator[str]:
    """Convert every set that the archives and folders hold into a folder under `output`, and
    yield a line about each."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [
            file
            for n, source in enumerate(sources)
            for file in _unpacked(source, Path(scratch, str(n)))
        ]
        named = {file.name.lower(): file for file in files}
        found = [each for each in _ORIGINALS if each.label_file.lower() in named]
        eyes = next((file for file in files if file.suffix.lower() == ".eye"), None)
        if not found and not eyes:
            labels = ", ".join(each.label_file for each in _ORIGINALS)
            raise InputError(f"{sources[0]}: holds none of {labels} or BioID's .eye files")
        if eyes:
            with folder_written_whole(output / "bioid") as folder:
                pictures = read_bioid(eyes.parent)
                shutil.copytree(
                    eyes.parent, folder, dirs_exist_ok=True, copy_function=shutil.copyfile
                )
            yield f"{output / 'bioid'}: {len(pictures)} pictures"
        for original in found:
            if not (labels_read := list(original.read(named[original.label_file.lower()], files))):
                raise InputError(f"{original.label_file}: holds no labels")
            with folder_written_whole(output / original.name) as folder:
                counts = _convert(original, labels_read, files, folder)
            yield f"{output / original.name}: {counts}"


def _unpacked(source: Path, scratch: Path) -> list[Path]:
    """Caltech's labels come as a loose file, beside the archive of its pictures."""
    try:
        if source.is_dir():
            scratch = source
        elif source.suffix.lower() == ".txt":
            return [source]
        elif zipfile.is_zipfile(source):
            shutil.unpack_archive(source, scratch, "zip")
        else:
            with tarfile.open(source) as archive:
                archive.extractall(scratch, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(f"{source}: not a whole zip or tar archive") from error
    return sorted(file for file in scratch.rglob("*") if file.is_file() and file.name[0] != ".")


def _convert(original: _Original, labels: Iterable[_Label], files: list[Path], folder: Path) -> str:
    by_name = {"/".join(file.parts[-depth:]).lower(): file for file in files for depth in (1, 2)}
    faces: dict[tuple[str, str], list[_Label]] = {}
    for label in labels:
        faces.setdefault((label.picture, label.split), []).append(label)
    rows, seen = [], set()
    (folder / "images").mkdir()
    for (name, split), own in tqdm(faces.items(), original.name, disable=None):
        if not (file := by_name.get(name.lower())):
            raise InputError(
                f"{original.label_file}: names {name}, which is in none of the sources"
            )
        # A picture that occurs twice could otherwise stand in both splits.
        if (digest := hashlib.sha256(sheets.content(file)).digest()) not in seen:
            seen.add(digest)
            points, is_kept = np.array([label.points for label in own]), _is_kept(file, original)
            image = f"images/{len(seen):05}{file.suffix.lower() if is_kept else '.webp'}"
            if is_kept:
                shutil.copyfile(file, folder / image)
            else:
                points = _shrink(file, points, original, folder / image)
            for face, label in zip(points, own, strict=True):
                rows.append([image, split, *map(_cell, (*face.view(float), *label.details))])
    with (folder / "faces.csv").open("w", newline="", encoding="utf-8") as table:
        header = ["image", "split", *(f"{point}_{axis}" for point in POINTS for axis in "xy")]
        csv.writer(table).writerows([[*header, *original.columns], *rows])
    return f"{len(seen)} pictures, {sum(any(row[2:]) for row in rows)} faces"


def _is_kept(file: Path, original: _Original) -> bool:
    """A picture that needs no shrinking is copied, unless its EXIF data would turn it."""
    if min(original.longest_side, original.eye_distance) < math.inf:
        return False
    try:
        with Image.open(file) as stored:
            return stored.getexif().get(ExifTags.Base.Orientation, 1) == 1
    except OSError as error:
        raise InputError.about(file.name, error) from error


def _shrink(file: Path, points: Points, original: _Original, target: Path) -> Points:
    with Image.open(io.BytesIO(sheets.content(file))) as stored:
        stored.getexif().clear()  # The labels refer to the pixels as they are stored.
        image = Image.fromarray(read_pixels(stored))
    distances = abs(points[:, 1] - points[:, 0])
    smallest = min(distances[distances > 0], default=1)
    zoom = min(original.longest_side / max(image.size), original.eye_distance / smallest, 1)
    width, height = (max(round(side * zoom), 1) for side in image.size)
    image.resize((width, height), Image.Resampling.LANCZOS).save(target, quality=90)
    x, y = (points.real + 0.5) * width / image.width, (points.imag + 0.5) * height / image.height
    return np.stack([x - 0.5, y - 0.5], -1).view(complex)[..., 0]


def _cell(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.2f}"


def _lines(path: Path, count: int) -> Iterator[tuple[str, np.ndarray]]:
    """Each line's picture and its `count` numbers."""
    for line, text in sheets.lines(path):
        name, *words = text.split()
        try:
            numbers = np.array([sheets.number(word) for word in words]).reshape(count)
        except ValueError as error:
            message = f"{path.name}, line {line}: expected a picture and {count} numbers"
            raise InputError(message) from error
        yield name.replace("\\", "/"), numbers


def _five(points: Points) -> list[complex]:
    return face_of(BY_COUNT[5].arranged(points.tolist()))


def _cuhk(path: Path, _: list[Path]) -> _Labels:
    for split, file in (("train", path), ("val", path.with_name("testImageList.txt"))):
        for name, numbers in _lines(file, 14):
            yield _Label(name, split, _five(numbers[4:].view(complex)))


def _mtfl(path: Path, _: list[Path]) -> _Labels:
    for n, (name, numbers) in enumerate(_lines(path, 14)):
        points = _five(numbers[:5] - 1 + 1j * (numbers[5:10] - 1))
        yield _Label(name, "train" if n % 5 else "val", points)


def _caltech(path: Path, _: list[Path]) -> _Labels:
    splits: dict[str, str] = {}
    for name, numbers in _lines(path, 8):
        split = splits.setdefault(name, "train" if len(splits) % 10 else "val")
        points = (numbers - 1).view(complex).tolist()
        if points[0] != points[1]:
            yield _Label(name, split, [*points, UNLABELLED, UNLABELLED])


def _wider(path: Path, files: list[Path]) -> _Labels:
    """Only the train part: the val part is for scoring, which reads it as it is distributed."""
    marked = next(filter(wider.is_point_file, files), None)
    landmarks = wider.read_point_file(marked) if marked else {}
    for n, picture in enumerate(wider.read_box_file(path, Path())):
        name, split = picture.name, "train" if n % 10 else "val"
        for points, details in wider.faces_of(picture, landmarks):
            kept = tuple(details[DETAIL_COLUMNS.index(column)] for column in _BOX_COLUMNS)
            yield _Label(name, split, points, kept)
        if not len(picture.boxes):
            yield _Label(name, split, _NO_POINTS, (math.nan,) * len(_BOX_COLUMNS))


_ORIGINALS = (
    _Original("cuhk", "trainImageList.txt", _cuhk, 320, math.inf),
    _Original("aflw", "testing.txt", _mtfl, 150, math.inf),
    _Original("caltech", "WebFaces_GroundThruth.txt", _caltech, 480, 28),
    _Original(
        "wider", wider.BOX_FILE.format(split="train"), _wider, math.inf, math.inf, _BOX_COLUMNS
    ),
)
