"""The files that paths, folders and patterns stand for, and the names of their outputs."""

import glob
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePath

from facepyramid.errors import InputError
from facepyramid.media.images.pictures import WRITTEN_SUFFIXES, is_picture_name
from facepyramid.media.output.guard import is_sealed


class Batch:
    """Folders are searched at any depth, through links, for the files that are `wanted`.

    What lies in one of the `output_folders` is an input too, unless facepyramid wrote it.
    """

    def __init__(
        self,
        paths: Iterable[Path],
        output_folders: Iterable[Path] = (),
        wanted: Callable[[Path], bool] = is_picture_name,
    ) -> None:
        self.files: list[Path] = []
        self.faults: list[Exception] = []
        self.passed_over = 0  # files that are neither wanted nor hidden
        self._wanted, self._own = wanted, [folder.resolve() for folder in output_folders]
        self._among_outputs: set[Path] = set()
        for path in (each for pattern in paths for each in _expanded(pattern)):
            if not os.path.isdir(path):  # noqa: PTH112
                self.files.append(path)
            elif found := sorted(self._walk(path)):
                self.files += found
            else:
                self.faults.append(InputError(f"{path}: the folder holds no pictures"))

    def settle(self, outputs_of: Callable[[list[Path]], Iterable[Path]]) -> None:
        """A file in an output folder that has an output's name is that output, and no input."""
        if others := [path for path in self.files if path not in self._among_outputs]:
            taken = {path.resolve() for path in outputs_of(others)} if self._among_outputs else ()
            doubtful = {path for path in self._among_outputs if path.resolve() in taken}
            self.files = [path for path in self.files if path not in doubtful]

    def _walk(self, top: Path) -> Iterator[Path]:
        seen = set((root := top.resolve()).parents)  # A link may lead in a circle.
        for folder, inner, names in os.walk(top, onerror=self.faults.append, followlinks=True):
            if (real := Path(folder).resolve()) in seen:
                inner.clear()
                continue
            seen.add(real)
            inner.sort(key=lambda name: (Path(folder, name).is_symlink(), name))
            own = [each for each in self._own if real.is_relative_to(each)]
            for path in (Path(folder, name) for name in names if not name.startswith(".")):
                # A broken link is kept, to be reported. A pipe would never end.
                if not self._wanted(path) or not (path.is_file() or not path.exists()):
                    self.passed_over += 1
                elif not any(not root.is_relative_to(each) for each in own):
                    yield path
                elif not is_sealed(path):
                    self._among_outputs.add(path)
                    yield path


def names_a_file(output: str | os.PathLike[str]) -> bool:
    """Or else a folder."""
    path = Path(output)
    return bool(path.suffix) and not path.is_dir() and not str(output).endswith(("/", os.sep))


def mirrored(paths: list[Path], target: Path) -> dict[Path, Path]:
    """The folders that tell the inputs apart are kept, so that equal names do not collide."""
    folders = list({path.parent for path in paths})
    whole = [Path(os.path.abspath(folder)) for folder in folders]  # noqa: PTH100
    own = dict(zip(folders, distinct_parts(whole), strict=True))
    return {path: target.joinpath(*own[path.parent], path.name) for path in paths}


def distinct_parts(folders: Iterable[PurePath]) -> list[list[str]]:
    """Each absolute folder's parts after those that all share. A drive counts as a folder."""
    parts = [["".join(filter(str.isalnum, each.anchor)), *each.parts[1:]] for each in folders]
    levels = zip(*parts, strict=False)
    shared = len(list(itertools.takewhile(lambda names: len(set(names)) == 1, levels)))
    return [each[shared:] for each in parts]


def as_written_picture(path: Path) -> Path:
    return path if path.suffix.lower() in WRITTEN_SUFFIXES else Path(f"{path}.png")


def _expanded(path: Path) -> list[Path]:
    """Windows' shells leave `*.jpg` to the program."""
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207
    return list(map(Path, matches)) or [path]
