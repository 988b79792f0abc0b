"""Where a command's results go."""

import argparse
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.guard import Guard
from facepyramid.media.output.results import Coco, Csv, Finding, JsonLines, Mot, Results, Table

FORMATS: dict[str, type[Results]] = {"json": JsonLines, "csv": Csv, "coco": Coco, "mot": Mot}
STDOUT = "-"
_LARGEST_CROP, _WIDEST_MARGIN = 4096, 4


def add_arguments(parser: argparse.ArgumentParser, formats: Iterable[str]) -> None:
    group = parser.add_argument_group("results, in place of the table; - as FILE prints them")
    for name in formats:
        group.add_argument(f"--{name}", metavar="FILE", help=FORMATS[name].__doc__)
    parser.add_argument("--crops", type=Path, metavar="FOLDER", help="save each face, aligned")
    parser.add_argument(
        "--crop-size", type=int, default=112, metavar="PIXELS", help="(default: 112)"
    )
    parser.add_argument(
        "--margin",
        type=float,
        default=0.0,
        metavar="SHARE",
        help="show this much more on each side of a crop, in parts of its width (default: 0)",
    )
    add_overwrite(parser)


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_const",
        dest="guard",
        const=Guard(overwrite=True),
        default=Guard(),
        help="also replace files that facepyramid did not write, or that have been changed",
    )


class Cropper:
    """Cuts faces out as the command line asks."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._size, self._margin = arguments.crop_size, arguments.margin
        if not 1 <= self._size <= _LARGEST_CROP:
            raise InputError(f"--crop-size must be from 1 to {_LARGEST_CROP}")
        if not 0 <= self._margin <= _WIDEST_MARGIN:
            raise InputError(f"--margin must be from 0 to {_WIDEST_MARGIN}")

    def __call__(self, pixels: Pixels, face: Face) -> Pixels:
        return face.crop(pixels, self._size, self._margin)


class Outputs:
    """The results that the command line asks for."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        wanted = {kind: getattr(arguments, name, None) for name, kind in FORMATS.items()}
        targets = {kind: target for kind, target in wanted.items() if target} or {Table: STDOUT}
        printed = [kind for kind, target in targets.items() if target == STDOUT]
        if len(printed) > 1:
            raise InputError("only one kind of results can be printed; name files for the others")
        self._printed = printed[0] if printed else None
        self.files = {kind: Path(name) for kind, name in targets.items() if name != STDOUT}
        self._guard: Guard = arguments.guard

    @contextmanager
    def opened(self) -> Iterator[Callable[[Finding], None]]:
        with ExitStack() as stack:
            writers = []
            for kind, path in self.files.items():
                partial = stack.enter_context(self._guard.writing(path))
                file = partial.open("w", encoding="utf-8", errors="backslashreplace", newline="")
                stream: Any = stack.enter_context(file)
                writers.append(kind(stream, None if partial == path else path))
            if self._printed:  # Last, so that the files have a finding that cannot be printed.
                if self._printed is not Table and isinstance(sys.stdout, io.TextIOWrapper):
                    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
                writers.append(self._printed(sys.stdout))

            def add(finding: Finding) -> None:
                for writer in writers:
                    writer.add(finding)

            yield add
            for writer in writers:
                writer.finish()

    @property
    def scroll(self) -> bool:
        """Whether the results show on a terminal, where a progress bar would mix with them."""
        return bool(self._printed) and sys.stdout.isatty()
