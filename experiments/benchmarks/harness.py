"""What the benchmarks share: their arguments, their timing and their tables."""

import argparse
import itertools
import os
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.media.video.reading import read_video

OURS = "facepyramid"
_TURN = 100


class Run(NamedTuple):
    faces: list  # those found in each array
    times: np.ndarray  # each array's milliseconds

    @property
    def milliseconds(self):
        return self.times.mean()

    @property
    def points(self):
        return [[face.points for face in faces] for faces in self.faces]


def race(contenders, arrays, rounds=2, seconds=None):
    """Each contender's `Run` over the same RGB arrays, on one core. `seconds` are their times,
    for trackers.

    The contenders take turns, a hundred arrays at a time, so that a noisy moment hits them alike.
    An array's time is the process's CPU time, and the best of the rounds.
    """
    _keep_to_one_core()
    inputs = list(zip(arrays, seconds, strict=True) if seconds is not None else zip(arrays))
    times = {name: np.full(len(arrays), np.inf) for name in contenders}
    for _ in range(rounds):
        calls = {name: contender.start() for name, contender in contenders.items()}
        for call in calls.values():
            call(np.zeros_like(arrays[0]), *[each - 1 for each in inputs[0][1:]])
        results = defaultdict(list)
        for first, (name, call) in itertools.product(range(0, len(arrays), _TURN), calls.items()):
            for n, arguments in enumerate(inputs[first : first + _TURN], first):
                start = time.process_time()
                results[name].append(call(*arguments))
                times[name][n] = min(times[name][n], 1000 * (time.process_time() - start))
    return {
        name: Run(list(map(contender.faces, results[name], arrays)), times[name])
        for name, contender in contenders.items()
    }


def _keep_to_one_core():
    """The first that the process may use, so `taskset` chooses it. New threads inherit it."""
    core = min(os.sched_getaffinity(0))
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})


def rgb(picture):
    pixels = picture.pixels()
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)


def frames_of(data, clip):
    return (frame.rgb() for frame in read_video(next(data.glob(f"clips/{clip}.[ma]*"))))


def table(*header):
    print()
    row(*header)
    print("|---" * len(header) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def percent(share):
    return "" if np.isnan(share) else f"{100 * share:.1f}"


def timed(runs, name, ours=OURS):
    """With how many times as long as facepyramid's it is."""
    milliseconds = runs[name].milliseconds
    ratio = f" ({milliseconds / runs[ours].milliseconds:.1f}×)"
    return f"{milliseconds:.2f}" + ratio * (name != ours)


def argument_parser(description, parts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pool", type=Path, help="the folder with wider/ and pointing04/")
    parser.add_argument("--model", default="default")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="take every Nth picture, for a quick look"
    )
    parser.add_argument("--alone", action="store_true", help="leave MediaPipe out")
    parser.add_argument("--yunet", type=Path, help="YuNet-n's ONNX file")
    parser.add_argument("--scrfd", type=Path, help="SCRFD-500M's ONNX file")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path.home() / ".cache" / "facepyramid" / "peers",
        help="where those two's detections are kept, for the tables that time nothing",
    )
    parser.add_argument("--figures", type=Path, help="a folder to draw the figures into")
    return parser


def run_parts(parser, parts):
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    for name in arguments.only:
        parts[name](arguments)
