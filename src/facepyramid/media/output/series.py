"""A run's many pictures in one folder, which replace an earlier run's as a whole."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facepyramid.media.files import hidden_folder, written_whole
from facepyramid.media.images.pictures import write_picture
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.guard import Guard


class Series:
    """The files in `folder` whose paths from there match `names`. Others are left alone."""

    def __init__(self, folder: Path, names: str, guard: Guard) -> None:
        self._folder, self._names, self._guard = folder, names, guard

    def existing(self) -> list[Path]:
        paths = self._folder.glob("*/" * self._names.count("/") + "*")
        return [
            path
            for path in paths
            if re.fullmatch(self._names, path.relative_to(self._folder).as_posix())
        ]

    @contextmanager
    def opened(self, at_once: bool) -> Iterator[Callable[[str, Pixels], Path]]:
        """Gives a function that takes a name and pixels, and returns the file's path. The files
        appear on success; or `at_once`, for a run that has no end to wait for."""
        if at_once:
            self._clear()
            yield lambda name, pixels: self._write(self._folder, name, pixels)
            return
        with hidden_folder(self._folder) as stage:
            yield lambda name, pixels: self._write(stage, name, pixels)
            self._clear()
            self._guard.install(stage, self._folder)

    def _write(self, folder: Path, name: str, pixels: Pixels) -> Path:
        writing = self._guard.writing if folder == self._folder else written_whole
        write_picture(folder / name, pixels, writing)
        return self._folder / name

    def _clear(self) -> None:
        self._guard.check(earlier := self.existing())
        for path in earlier:
            path.unlink()
        for folder in {path.parent for path in earlier} - {self._folder}:
            with suppress(OSError):  # The user keeps something there.
                folder.rmdir()
