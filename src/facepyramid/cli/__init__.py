"""The `facepyramid` command."""

import argparse
import io
import logging
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from facepyramid.cli import blur, data, detect, evaluate, export, signals, track
from facepyramid.cli.common import report
from facepyramid.errors import InputError, shown

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It may quote an address, with its password."""
        super().error(re.sub(r"\w+://[^\s]+", lambda address: shown(address[0]), message))


class _Reporter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        report(InputError(record.getMessage()))


_REPORTER = _Reporter()


def command() -> int:
    """`main`, in a process of its own."""
    signals.on_ending(signals.interrupt)
    return main()


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        if arguments[:1] == ["train"]:  # Hydra has its own parser.
            return import_module("facepyramid.cli.train").run(arguments[1:])
        parsed = _parser().parse_args(arguments)
        logging.getLogger("facepyramid.media").addHandler(_REPORTER)
        if isinstance(sys.stdout, io.TextIOWrapper):  # A name need not fit the console's encoding.
            sys.stdout.reconfigure(errors="backslashreplace", newline="")
        status = parsed.run(parsed)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        signals.discard_stdout()
        return _PIPE_CLOSED
    except (InputError, OSError) as error:
        report(error)
        return 1
    except ModuleNotFoundError as error:  # as in an install without torch
        report(InputError(f"this needs {error.name}; install facepyramid with its dependencies"))
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "facepyramid", description="Find faces in pictures and follow them through video."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (detect, track, blur, evaluate, export, data):
        summary, _, examples = str(module.__doc__).partition("\n")
        subparser = commands.add_parser(
            module.__name__.rpartition(".")[2],
            help=summary,
            description=summary,
            epilog=examples,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    commands.add_parser("train", help="Train one part of a model; takes Hydra's overrides.")
    return parser
