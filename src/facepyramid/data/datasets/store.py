"""Grey pictures, decoded once into a file and read from it as needed, so that the size of a set
is limited by the disk and not by memory. Concurrent runs and loader workers share the file."""

import hashlib
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL import Image
from tqdm import tqdm

from facepyramid.data.formats.labels import LabelledPicture
from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.images.sampling import LEAST_KEPT, Picture, Pixels, octaves

DEFAULT_CACHE = "~/.cache/facepyramid"

_VERSION = 3


class Store:
    """The file holds each picture's octaves, then a row (start, height, width) for each picture,
    then their count.

    Args:
        key: whatever decides the pictures' content.
        make: gives the pictures, if no file has this `key` yet.
    """

    def __init__(
        self, cache: str, name: str, key: object, make: Callable[[], Iterable[Pixels]], count: int
    ) -> None:
        digest = hashlib.sha256(repr((_VERSION, key)).encode()).hexdigest()[:16]
        self.file = Path(cache).expanduser() / f"{name}-{digest}.grey"
        if not self.file.exists():
            _write(self.file, tqdm(make(), f"Preparing {name}", count, disable=None))
        self._map()

    @classmethod
    def of(
        cls, cache: str, name: str, labelled: Sequence[LabelledPicture], colour: bool = False
    ) -> Self:
        """With `colour`, each picture is three: its red, green and blue planes."""

        def planes() -> Iterable[Pixels]:
            for picture in labelled:
                image = Image.fromarray(picture.pixels()).convert("RGB" if colour else "L")
                yield from map(np.asarray, image.split())

        key = colour, [_stamp(picture) for picture in labelled]
        return cls(cache, name, key, planes, len(labelled) * (3 if colour else 1))

    def _map(self) -> None:
        self.bytes = np.asarray(np.memmap(self.file, np.uint8, "r"))
        count = self.bytes[-8:].view("<i8").item()
        self._index = self.bytes[-8 - 24 * count : -8].view("<i8").reshape(count, 3)

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, number: int) -> Picture:
        start, height, width = self._index[number].tolist()
        stored: list[Pixels] = []
        while not stored or min(height, width) >= LEAST_KEPT:
            stored.append(np.ndarray((height, width), np.uint8, self.bytes, start))
            start, height, width = start + height * width, height >> 1, width >> 1
        return Picture(stored[0], halves=stored[1:])

    @property
    def starts(self) -> np.ndarray:
        """Of each picture, in `bytes`."""
        return self._index[:, 0]

    @property
    def sizes(self) -> np.ndarray:
        """(pictures, 2) widths and heights."""
        return self._index[:, :0:-1]

    def __getstate__(self) -> Any:
        return self.file

    def __setstate__(self, file: Path) -> None:
        self.file = file
        self._map()


def _stamp(picture: LabelledPicture) -> tuple[object, ...]:
    path = picture.path
    file = Path(str(path.root.filename)) if isinstance(path, zipfile.Path) else path
    try:
        status = file.stat()
    except OSError as error:
        raise InputError.about(file, error) from error
    return str(file.absolute()), path.name, picture.frame, status.st_size, status.st_mtime_ns


def _write(file: Path, pictures: Iterable[Pixels]) -> None:
    index: list[int] = []
    with written_whole(file) as partial, partial.open("wb") as stream:
        for grey in pictures:
            index += [stream.tell(), *grey.shape]
            stream.writelines(each.tobytes() for each in octaves(grey))
        stream.write(np.array([*index, len(index) // 3], "<i8").tobytes())
