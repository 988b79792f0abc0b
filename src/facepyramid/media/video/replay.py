"""The pixels of frames that have gone by, without holding them all."""

import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.video.sources import SourceFrame, open_source

# The frames that are held: of a source that can be read again, and of one that cannot.
_RECENT, _RECENT_LIVE = 2, 30


class Replay:
    """Holds the last few frames. Older ones are decoded again, from the file or folder at `path`;
    asking for them in order decodes each once."""

    def __init__(self, path: Path | None) -> None:
        self._path = path and path.absolute()
        self._recent: deque[SourceFrame] = deque(maxlen=_RECENT if path else _RECENT_LIVE)
        self._again: Iterator[SourceFrame] = iter(())
        self._position, self._lock = float("inf"), threading.Lock()

    def hold(self, frame: SourceFrame) -> None:
        self._recent.append(frame)

    def rgb(self, index: int) -> Pixels:
        held = (each for each in tuple(self._recent) if each.index == index)
        return (next(held, None) or self._read_again(index)).rgb()

    def _read_again(self, index: int) -> SourceFrame:
        if not self._path:
            raise InputError(
                f"frame {index} is gone: a live source keeps its last {_RECENT_LIVE} images"
            )
        with self._lock:
            if index <= self._position:
                self._again = open_source(self._path).frames
            self._position = index
            if not (frame := next((each for each in self._again if each.index == index), None)):
                raise InputError(f"{self._path}: changed while it was being read")
            return frame

    def __reduce__(self) -> tuple[Any, ...]:
        return Replay, (self._path,)
