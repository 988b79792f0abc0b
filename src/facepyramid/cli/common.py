"""What the commands share: options, results and messages."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from facepyramid.errors import InputError
from facepyramid.inference.options import Options
from facepyramid.media.files import written_whole
from facepyramid.media.pictures import WRITTEN_SUFFIXES
from facepyramid.media.tables import JsonLines, Results, Table, printable

_OFFERED = [option for option in fields(Options) if option.metadata["argument"]]
SET_HELP = "a faces.csv, a COCO keypoints file or BioID's zip, or a folder that holds such a set"


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", metavar="FILE", help="write JSON Lines in place of the table; - prints them"
    )
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    for option in _OFFERED:
        default = "" if option.default is None else f" (default: {option.default})"
        parser.add_argument(
            f"--{option.name.replace('_', '-')}",
            default=option.default,
            help=option.metadata["meaning"] + default,
            **option.metadata["argument"],
        )


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in _OFFERED}


def check_outputs(inputs: Iterable[Path], outputs: Iterable[Path], json: str | None) -> None:
    """Refuse, before any work, to write over an input or to write one file twice."""
    read = {_identity(path) for path in inputs}
    written = set()
    if json not in (None, "-"):
        # `--json *.jpg` would take the first picture for the results' file.
        if Path(json).is_file() and not _holds_results(Path(json)):
            raise InputError(f"{json}: exists and does not hold results; name another file, or -")
        outputs = [*outputs, Path(json)]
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


def _holds_results(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1) in (b"", b"{")


@contextmanager
def open_results(json: str | None) -> Iterator[Results]:
    if json is None:
        yield Table(sys.stdout)
    elif json == "-":
        yield JsonLines(sys.stdout)
    else:
        with written_whole(Path(json)) as partial, partial.open("w", encoding="utf-8") as stream:
            yield JsonLines(stream)


def with_progress(items: Iterable[Any], unit: str, json: str | None) -> Iterable[Any]:
    """Show a bar on a terminal, unless the results themselves scroll past there."""
    if not sys.stderr.isatty() or (json in (None, "-") and sys.stdout.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, unit=unit, delay=1)


def report(error: Exception) -> None:
    if isinstance(error, OSError) and error.filename:
        error = InputError.about(error.filename, error)
    print(f"facepyramid: {printable(str(error))}", file=sys.stderr)
