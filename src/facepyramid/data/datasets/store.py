"""Pictures, decoded once into a file and read from it as needed, so that the size of a set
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

_VERSION = 4


class Store:
    """The file holds each picture's octaves, then a row (start, height, width) for each picture,
    then their count.

    Args:
        key: whatever decides the pictures' content.
        make: gives the pictures, if no file has this `key` yet.
        channels: 1 stores them in grey and 3 in RGB, whichever way they are given.
    """

    file_sizes: Sequence[object] = ()  # of the pictures, where they come from files

    def __init__(
        self,
        cache: str,
        name: str,
        key: object,
        make: Callable[[], Iterable[Pixels]],
        count: int,
        channels: int = 1,
    ) -> None:
        digest = hashlib.sha256(repr((_VERSION, channels, key)).encode()).hexdigest()[:16]
        self.file, self.channels = Path(cache).expanduser() / f"{name}-{digest}.pixels", channels
        if not self.file.exists():
            _write(self.file, tqdm(make(), f"Preparing {name}", count, disable=None), channels)
        self._map()

    @classmethod
    def of(
        cls, cache: str, name: str, labelled: Sequence[LabelledPicture], channels: int = 1
    ) -> Self:
        def pictures() -> Iterable[Pixels]:
            return (picture.pixels() for picture in labelled)

        stamps = list(map(_stamp, labelled))
        store = cls(cache, name, stamps, pictures, len(labelled), channels)
        store.file_sizes = [size for *_, size, _ in stamps]
        return store

    def _map(self) -> None:
        self._bytes = np.asarray(np.memmap(self.file, np.uint8, "r"))
        count = self._bytes[-8:].view("<i8").item()
        self._index = self._bytes[-8 - 24 * count : -8].view("<i8").reshape(count, 3)
        self.pixels = self._bytes[: -8 - 24 * count].reshape(-1, self.channels)

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, number: int) -> Picture:
        pixels, *halves = self._octaves(number)
        return Picture(pixels, halves=halves)

    def planes(self, number: int) -> list[Picture]:
        """One grey picture for each channel."""
        stored = [np.atleast_3d(each) for each in self._octaves(number)]
        planes = ([np.ascontiguousarray(o[..., n]) for o in stored] for n in range(self.channels))
        return [Picture(pixels, halves=halves) for pixels, *halves in planes]

    def _octaves(self, number: int) -> list[Pixels]:
        start, height, width = self._index[number].tolist()
        stored: list[Pixels] = []
        while not stored or min(height, width) >= LEAST_KEPT:
            shape = (height, width) if self.channels == 1 else (height, width, self.channels)
            stored.append(np.ndarray(shape, np.uint8, self._bytes, start))
            start, height, width = start + stored[-1].size, height >> 1, width >> 1
        return stored

    @property
    def starts(self) -> np.ndarray:
        """Of each picture, in `pixels`."""
        return self._index[:, 0] // self.channels

    @property
    def sizes(self) -> np.ndarray:
        """(pictures, 2) widths and heights."""
        return self._index[:, :0:-1]

    def __getstate__(self) -> Any:
        return self.file, self.channels

    def __setstate__(self, state: tuple[Path, int]) -> None:
        self.file, self.channels = state
        self._map()


def _stamp(picture: LabelledPicture) -> tuple[object, ...]:
    path = picture.path
    file = Path(str(path.root.filename)) if isinstance(path, zipfile.Path) else path
    try:
        status = file.stat()
    except OSError as error:
        raise InputError.about(file, error) from error
    return str(file.absolute()), path.name, picture.frame, status.st_size, status.st_mtime_ns


def _write(file: Path, pictures: Iterable[Pixels], channels: int) -> None:
    index: list[int] = []
    with written_whole(file) as partial, partial.open("wb") as stream:
        for pixels in pictures:
            if (pixels.ndim == 3) != (channels == 3):
                pixels = np.asarray(
                    Image.fromarray(pixels).convert("RGB" if channels == 3 else "L")
                )
            index += [stream.tell(), *pixels.shape[:2]]
            stream.writelines(each.tobytes() for each in octaves(pixels))
        stream.write(np.array([*index, len(index) // 3], "<i8").tobytes())
