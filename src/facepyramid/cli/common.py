"""What the commands share: options, progress and messages."""

import argparse
import sys
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from facepyramid.errors import InputError
from facepyramid.inference.options import Options
from facepyramid.media.output.results import printable

_OFFERED = [option for option in fields(Options) if option.metadata["argument"]]
SET_HELP = "a faces.csv, a COCO keypoints file or BioID's zip, or a folder that holds such a set"


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("finding faces")
    for option in _OFFERED:
        default = "" if option.default is None else f" (default: {option.default})"
        group.add_argument(
            f"--{option.name.replace('_', '-')}",
            default=option.default,
            help=option.metadata["meaning"] + default,
            **option.metadata["argument"],
        )


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return {option.name: getattr(arguments, option.name) for option in _OFFERED}


def with_progress(
    items: Iterable[Any], unit: str, total: int | None = None, hidden: bool = False
) -> Iterable[Any]:
    """Show a bar, if standard error is a terminal."""
    if hidden or total == 1 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, unit=unit, total=total, delay=1)


def report(error: Exception) -> None:
    if isinstance(error, OSError) and error.filename:
        error = InputError.about(error.filename, error)
    over_a_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{over_a_bar}facepyramid: {printable(str(error))}", file=sys.stderr)
