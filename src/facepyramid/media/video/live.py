"""Keeping up with a source that does not wait."""

import threading
from collections.abc import Iterator
from typing import TypeVar

Item = TypeVar("Item")

_CLOSING_SECONDS = 1.0


def newest(items: Iterator[Item]) -> Iterator[Item]:
    """Read `items` in a thread, and give the newest one each time. The last is never dropped,
    and an error comes after it."""
    changed, unwanted = threading.Condition(), threading.Event()
    waiting: list[Item] = []
    endings: list[Exception | None] = []

    def read() -> None:
        ending = None
        try:
            for item in items:
                with changed:
                    waiting[:] = [item]
                    changed.notify()
                if unwanted.is_set():
                    getattr(items, "close", lambda: None)()
                    break
        except Exception as error:
            ending = error
        with changed:
            endings.append(ending)
            changed.notify()

    reader = threading.Thread(target=read, name="facepyramid reader", daemon=True)
    reader.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or endings)
                if not waiting:
                    break
                item = waiting.pop()
            yield item
    finally:
        unwanted.set()
        reader.join(_CLOSING_SECONDS)
    if endings[0]:
        raise endings[0]
