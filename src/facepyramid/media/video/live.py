"""Keeping up with a source that does not wait."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

from facepyramid.media.video.opening import main_stream
from facepyramid.media.video.reading import Packets, packets_of

if TYPE_CHECKING:
    import av

Item = TypeVar("Item")

_CLOSING_SECONDS = 1.0
_MOST_BYTES = 2**26
_LATE = 0.5  # seconds
_LONGEST_STEP = 2.0  # seconds; a longer one is a jump in the timestamps
_FASTER_THAN_LIVE = 1.25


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


class JitterBuffer:
    """For a stream that comes in bursts, or that may be a file of unstated length.

    A thread reads its packets ahead. Each is due when a player would show it: as it arrives, or
    within a burst, one frame's time after the last. A stream that has ended, or that comes faster
    than it plays, is a file, and nothing in it is ever late.
    """

    def __init__(self, container: "av.container.InputContainer") -> None:
        self._container, self._stream = container, main_stream(container)
        self._reader = threading.Thread(target=self._read, name="facepyramid reader", daemon=True)
        self._waiting: deque[tuple[av.Packet[Any] | None, float]] = deque()
        self._changed = threading.Condition()
        self._bytes, self._is_wanted, self._has_filled = 0, True, False
        self._endings: list[Exception | None] = []
        self._start, self._played, self._due = time.monotonic(), 0.0, 0.0

    @property
    def is_late(self) -> bool:
        """Whether the frame of the last packet taken should be dropped."""
        now = time.monotonic()
        is_file = self._has_filled or self._played > _FASTER_THAN_LIVE * (now - self._start)
        return bool(self._waiting) and now > self._due + _LATE and not (self._endings or is_file)

    def packets(self) -> Packets:
        self._reader.start()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._endings)
                if not self._waiting:
                    break
                packet, self._due = self._waiting.popleft()
                self._bytes -= packet.size if packet else 0
                self._changed.notify_all()
            yield packet
        if self._endings[0]:
            raise self._endings[0]

    def close(self) -> None:
        """The container is closed by whichever thread is the last to use it."""
        with self._changed:
            self._is_wanted = False
            self._changed.notify_all()
            if self._endings:
                self._container.close()
        self._reader.join(_CLOSING_SECONDS)

    def _read(self) -> None:
        ending, due, last = None, 0.0, None
        try:
            with closing(packets_of(self._container)) as packets:
                for packet in packets:
                    if packet and packet.stream is self._stream and packet.dts is not None:
                        stamp = float(packet.dts * packet.time_base)
                        step = 0 if last is None else min(max(stamp - last, 0), _LONGEST_STEP)
                        self._played, due, last = self._played + step, due + step, stamp
                    due = max(due, time.monotonic())
                    with self._changed:
                        self._waiting.append((packet, due))
                        self._bytes += packet.size if packet else 0
                        self._has_filled |= self._bytes > _MOST_BYTES
                        self._changed.notify_all()
                        self._changed.wait_for(
                            lambda: self._bytes <= _MOST_BYTES or not self._is_wanted
                        )
                    if not self._is_wanted:
                        break
        except Exception as error:
            ending = error
        with self._changed:
            self._endings.append(ending)
            self._changed.notify_all()
            if not self._is_wanted:
                self._container.close()
