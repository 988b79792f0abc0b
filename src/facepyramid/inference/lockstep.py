"""Several pictures through one engine in batches, which is how a GPU is fast.

Each picture takes its ordinary path in a thread. Whenever all of them wait for the engine, their
inputs of one shape run as one batch.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from facepyramid.inference.runtime.engine import Engine
from facepyramid.media.images.sampling import Pixels

Item = TypeVar("Item")
Result = TypeVar("Result")
Outputs = list[np.ndarray]

_this_thread = threading.local()


class Lockstep:
    """An engine that batches the calls made within `map`, and passes on any others."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def run(self, part: str, pixels: Pixels) -> Outputs:
        return getattr(_this_thread, "group", self._engine).run(part, pixels)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        group = _Group(self._engine, len(items))

        def member(item: Item) -> Result:
            _this_thread.group = group
            try:
                return work(item)
            finally:
                group.leave()

        with ThreadPoolExecutor(len(items)) as pool:
            return list(pool.map(member, items))


class _Group:
    def __init__(self, engine: Engine, members: int) -> None:
        self._engine, self._busy, self._lock = engine, members, threading.Lock()
        self._waiting: dict[tuple[str, tuple[int, ...]], list[tuple[Pixels, Future[Outputs]]]]
        self._waiting = defaultdict(list)

    def run(self, part: str, pixels: Pixels) -> Outputs:
        outputs: Future[Outputs] = Future()
        with self._lock:
            self._waiting[part, pixels.shape[1:]].append((pixels, outputs))
        self.leave()
        return outputs.result()

    def leave(self) -> None:
        """The last member to stop working serves all that wait."""
        with self._lock:
            self._busy -= 1
            if self._busy:
                return
            waiting, self._waiting = self._waiting, defaultdict(list)
            self._busy = sum(map(len, waiting.values()))
        for (part, _), calls in waiting.items():
            inputs, futures = zip(*calls, strict=True)
            try:
                outputs = self._engine.run(part, np.concatenate(inputs))
            except Exception as error:
                for future in futures:
                    future.set_exception(error)
                continue
            ends = np.cumsum([len(pixels) for pixels in inputs])
            for future, pixels, end in zip(futures, inputs, ends, strict=True):
                future.set_result([each[end - len(pixels) : end] for each in outputs])
