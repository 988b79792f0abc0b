"""The one rule for every output: it replaces only what facepyramid wrote and nobody has changed.

Such a file is known by a seal: the last digits of its modification time are a checksum of its name
and content. That suits every format, puts nothing beside the file, and appears together with it.
Where the seal is lost, as in a copy or on a coarse file system, the file counts as the user's.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.output.unsealed import predates_seals

# In nanoseconds: Windows' finest step, and the most by which a seal moves the time.
_STEP, _SPAN = 100, 100_000_000


@dataclass(frozen=True)
class Guard:
    overwrite: bool = False

    def check(self, outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any work, to lose a file. An input is safe even with `overwrite`."""
        read = {_identity(path) for path in inputs} if (outputs := list(outputs)) else set()
        written = set()
        for path in outputs:
            if (identity := _identity(path)) in read:
                raise InputError(f"{path}: is an input; name another output")
            if identity in written:
                raise InputError(f"{path}: two outputs have this name")
            written.add(identity)
            self._check(path)

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """As `written_whole`. The rule is applied again, for a file that changed meanwhile."""
        with written_whole(path) as partial:
            yield partial
            if partial != path:
                self._check(path)
                seal(partial, path.resolve().name)

    def install(self, stage: Path, folder: Path) -> None:
        """Move the finished files under `stage` to the same places under `folder`: all or none."""
        files = filter(Path.is_file, stage.rglob("*"))
        targets = {file: folder / file.relative_to(stage) for file in files}
        self.check(targets.values())
        for file, target in targets.items():
            seal(file)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)

    def remove(self, path: Path) -> None:
        self._check(path)
        path.unlink(missing_ok=True)

    def _check(self, path: Path) -> None:
        if self.overwrite or not os.path.isfile(path) or not path.stat().st_size:  # noqa: PTH113
            return
        if not (is_sealed(path) or predates_seals(path)):
            raise InputError(
                f"{path}: exists, and is not as facepyramid wrote it; "
                "name another output, or add --overwrite"
            )


def seal(path: Path, name: str = "") -> None:
    """Mark a finished file as ours, under the `name` that it is about to get."""
    status = path.stat()
    time = status.st_mtime_ns - (status.st_mtime_ns - _checksum(path, name or path.name)) % _SPAN
    with suppress(OSError):  # Some network file systems keep their own times.
        os.utime(path, ns=(status.st_atime_ns, time))


def is_sealed(path: Path) -> bool:
    try:
        return path.stat().st_mtime_ns % _SPAN == _checksum(path, path.resolve().name)
    except OSError:
        return False


def _checksum(path: Path, name: str) -> int:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(name))).digest()
    return int.from_bytes(digest) % (_SPAN // _STEP) * _STEP


def _identity(path: Path) -> object:
    """The same for two names of one file, as links and case-blind file systems give."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino or os.path.realpath(path)
