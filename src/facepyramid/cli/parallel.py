"""Working through many inputs on all cores, in their order."""

import argparse
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent import futures
from typing import TypeVar

import cv2

from facepyramid.cli import signals
from facepyramid.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads start at once, but take turns in Python. From this many items a core, processes pay.
_WORTH_A_PROCESS = 200
_CHUNK = 8
_MOST_ON_WINDOWS = 61  # processes that it can wait for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="pictures at a time (default: one a core)"
    )


def workers(arguments: argparse.Namespace) -> int:
    count = arguments.jobs or (cores() // arguments.threads if arguments.device == "cpu" else 1)
    return min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Generator[Result, None, None]:
    """As `map`. `work` must pickle. Only a few results wait to be taken."""
    if jobs <= 1 or len(items) < _WORTH_A_PROCESS * min(jobs, 4):
        return in_threads(work, items, jobs)
    import multiprocessing

    context, jobs = multiprocessing.get_context("spawn"), min(jobs, len(items))
    pool = futures.ProcessPoolExecutor(jobs, context, _start_worker)
    return _in_pool(pool, work, items, jobs, _CHUNK)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Generator[Result, None, None]:
    """As `in_parallel`, for work that spends little of its time in Python."""
    if min(jobs, len(items)) <= 1:
        yield from map(work, items)
    else:
        yield from _in_pool(futures.ThreadPoolExecutor(jobs), work, items, jobs, 1)


def _in_pool(
    pool: futures.Executor,
    work: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int,
    size: int,
) -> Generator[Result, None, None]:
    pending: deque[futures.Future[list[Result]]] = deque()
    try:
        for first in range(0, len(items), size):
            pending.append(pool.submit(_chunk, work, items[first : first + size]))
            if len(pending) > 4 * jobs:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except futures.BrokenExecutor as error:
        raise InputError("a worker died, perhaps for lack of memory; try fewer --jobs") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _chunk(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(work, items))


def _start_worker() -> None:
    signals.on_ending(None)  # The command stops it, between two files.
    cv2.setNumThreads(1)
