"""Where a command's results go, and what they must not replace."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.images.pictures import WRITTEN_SUFFIXES
from facepyramid.media.output.results import Coco, Csv, Finding, JsonLines, Mot, Results, Table

FORMATS: dict[str, type[Results]] = {"json": JsonLines, "csv": Csv, "coco": Coco, "mot": Mot}
_STDOUT = "-"
_LARGEST_CROP = 4096


def add_arguments(parser: argparse.ArgumentParser, formats: Iterable[str]) -> None:
    group = parser.add_argument_group("results, in place of the table; - as FILE prints them")
    for name in formats:
        group.add_argument(f"--{name}", metavar="FILE", help=FORMATS[name].__doc__)
    parser.add_argument("--crops", type=Path, metavar="FOLDER", help="save each face, aligned")
    parser.add_argument(
        "--crop-size", type=int, default=112, metavar="PIXELS", help="(default: 112)"
    )


class Outputs:
    """The results that the command line asks for."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        wanted = {FORMATS[name]: getattr(arguments, name, None) for name in FORMATS}
        self._targets: Mapping[type[Results], str] = {
            kind: target for kind, target in wanted.items() if target
        } or {Table: _STDOUT}
        self._crops: Path | None = arguments.crops
        if list(self._targets.values()).count(_STDOUT) > 1:
            raise InputError("only one kind of results can be printed; name files for the others")
        if not 1 <= arguments.crop_size <= _LARGEST_CROP:
            raise InputError(f"--crop-size must be from 1 to {_LARGEST_CROP}")

    def check(self, inputs: list[Path], others: Iterable[Path]) -> None:
        """As `check_outputs`, for the results, the crops and the `others`."""
        files = {kind: Path(name) for kind, name in self._targets.items() if name != _STDOUT}
        check_outputs(inputs, [*others, *files.values()])
        # `--json *.jpg` would take the first picture for the results' file.
        for kind, path in files.items():
            if path.is_file() and not _holds(kind, path):
                raise InputError(f"{path}: exists and holds no such results; name another file")
        if crops := self._crops and self._crops.resolve():
            folders = {path.parent for path in inputs if path.suffix.lower() == ".png"}
            if any(folder.resolve().is_relative_to(crops) for folder in folders):
                raise InputError(f"{self._crops}: holds inputs; name another folder for the crops")

    @contextmanager
    def opened(self) -> Iterator[Callable[[Finding], None]]:
        with ExitStack() as stack:
            writers = []
            for kind, target in self._targets.items():
                stream: Any = sys.stdout
                if target != _STDOUT:
                    partial = stack.enter_context(written_whole(Path(target)))
                    file = partial.open(
                        "w", encoding="utf-8", errors="backslashreplace", newline=""
                    )
                    stream = stack.enter_context(file)
                writers.append(kind(stream))

            def add(finding: Finding) -> None:
                for writer in writers:
                    writer.add(finding)

            yield add
            for writer in writers:
                writer.finish()

    @property
    def scroll(self) -> bool:
        """Whether the results show on a terminal, where a progress bar would mix with them."""
        return _STDOUT in self._targets.values() and sys.stdout.isatty()


def check_outputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuse, before any work, to write over an input or to write one file twice."""
    read = {_identity(path) for path in inputs} if (outputs := list(outputs)) else set()
    written = set()
    for path in outputs:
        if (identity := _identity(path)) in read:
            raise InputError(f"{path}: is an input; name another output")
        if identity in written:
            raise InputError(f"{path}: two outputs have this name")
        written.add(identity)


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(f"{path}: pictures are written as {', '.join(WRITTEN_SUFFIXES)}")


def _identity(path: Path) -> object:
    """The same for two names of one file, as links and case-blind file systems give."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _holds(kind: type[Results], path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(100)
    return not start or bool(re.match(kind.opening, start))
