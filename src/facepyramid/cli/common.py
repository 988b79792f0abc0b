"""What the commands share: options, progress and messages."""

import argparse
import sys
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import fields
from typing import Any

from facepyramid.errors import InputError
from facepyramid.inference.options import Options
from facepyramid.media.output.results import printable

_OFFERED = [option for option in fields(Options) if option.metadata["argument"]]
SET_HELP = "a faces.csv, COCO file, YOLO data.yaml or BioID's zip, or any set's folder"


def add_options(
    parser: argparse.ArgumentParser,
    own_defaults: Mapping[str, str] = {},
    without: Collection[str] = (),
) -> None:
    """`own_defaults` tell in words the defaults that the command applies itself."""
    group = parser.add_argument_group("finding faces")
    for option in (each for each in _OFFERED if each.name not in without):
        meaning, default = option.metadata["meaning"], own_defaults.get(option.name, option.default)
        if default is not None:
            meaning = f"{meaning.partition(' (default: ')[0]} (default: {default})"
        group.add_argument(
            f"--{option.name.replace('_', '-')}",
            default=argparse.SUPPRESS if option.name in own_defaults else option.default,
            help=meaning,
            **option.metadata["argument"],
        )


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    return {each.name: getattr(arguments, each.name) for each in _OFFERED if each.name in arguments}


def with_progress(
    items: Iterable[Any], unit: str, total: int | None = None, hidden: bool = False
) -> Iterable[Any]:
    """Show a bar, if standard error is a terminal."""
    if hidden or total == 1 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, unit=unit, total=total, delay=1)


def quieten_pillow() -> None:
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Damage is reported in one line instead.


def restated(error: Exception) -> InputError:
    if isinstance(error, OSError) and error.filename:
        return InputError.about(error.filename, error)
    return InputError(str(error))


def report(error: Exception) -> None:
    over_a_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    with suppress(OSError):  # The terminal may have closed.
        print(f"{over_a_bar}facepyramid: {printable(str(restated(error)))}", file=sys.stderr)
