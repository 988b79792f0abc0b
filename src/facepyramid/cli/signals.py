"""How a command ends when it is told to: Ctrl-C, `kill`, or the terminal closing."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # Each system has some of them.


def on_ending(action: Callable[[], None] | None) -> dict[int, object]:
    """Call `action` on each, or with None ignore them. Returns the handlers that they had.
    One that is ignored already, as under `nohup`, stays so."""
    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    handler = (lambda *_: action()) if action else signal.SIG_IGN
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    return {number: signal.signal(number, handler) for number in heeded}


def interrupt() -> None:
    """Unwind, so that partial files are removed. A closing terminal sends its signal twice, and
    the second must not cut that short."""
    on_ending(None)
    raise KeyboardInterrupt


@contextmanager
def ending_with(action: Callable[[], None]) -> Iterator[None]:
    earlier = on_ending(action)
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)  # type: ignore[arg-type]


def discard_stdout() -> None:
    """For when nobody reads it any more. Python would flush it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
