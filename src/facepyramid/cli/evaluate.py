"""Score a model on a labelled set of pictures, or on a clip with its faces' boxes.

examples:
  facepyramid evaluate my-faces/ --split val --model my-model -o report/
  facepyramid evaluate my-faces/ --model runs/eyes   # with the default model's other parts
  facepyramid evaluate wider/ --only wider/tuning.txt --json -
  facepyramid evaluate clip.mp4 --boxes clip.csv
"""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facepyramid.cli import common, outputs
from facepyramid.errors import InputError
from facepyramid.inference.detector import Detector
from facepyramid.inference.tracker import track
from facepyramid.media.output.guard import Guard, seal

if TYPE_CHECKING:
    from facepyramid.evaluation.measures import Measure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sets = f"{common.SET_HELP}; WIDER FACE's folder; with --boxes, a video"
    parser.add_argument("set", type=Path, help=sets)
    parser.add_argument(
        "--split", choices=("train", "val", "test"), help="(default: all; of WIDER FACE, val)"
    )
    parser.add_argument(
        "--only", type=Path, metavar="LIST", help="score the pictures that this file names"
    )
    parser.add_argument(
        "--boxes",
        type=Path,
        help="a table with the columns frame,x,y,w,h, and id for several faces; or MOT text",
    )
    parser.add_argument("--json", metavar="FILE", help="the measures as JSON; - prints them")
    parser.add_argument(
        "-o", "--output", type=Path, help="a folder for the d_eye curve and the worst cases"
    )
    parser.add_argument(
        "--trust",
        action="append",
        default=[],
        metavar="CLASS",
        help="your own network's class, where --model is a training run",
    )
    outputs.add_overwrite(parser)
    common.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from facepyramid.data.formats.wider import is_wider

    if arguments.boxes and (arguments.split or arguments.output or arguments.only):
        raise InputError(
            "--split, --only and --output are for pictures; `track -o` draws a clip's faces"
        )
    if arguments.json not in (None, "-"):
        arguments.guard.check(
            [Path(arguments.json)], filter(None, (arguments.set, arguments.boxes))
        )
    score = _clip if arguments.boxes else _wider if is_wider(arguments.set) else _pictures
    with _exported(arguments.model, arguments.trust) as model:
        measures = score(arguments, common.options_of(arguments) | {"model": model})
    _report(measures, arguments.json, arguments.guard)
    return 0


@contextmanager
def _exported(model: str, trusted: Sequence[str]) -> Iterator[str]:
    """A training run or its checkpoint is exported, for as long as the scoring takes."""
    run = Path(model)
    if run.suffix != ".ckpt" and not any(run.glob("*.ckpt")):
        yield model
        return
    from facepyramid.export.folder import export  # here, because it imports torch

    sys.path.append(str(Path.cwd()))  # where the trusted classes may be
    with tempfile.TemporaryDirectory() as folder:
        export([run], Path(folder), trusted=trusted)
        yield folder


def _report(measures: "list[Measure]", json_file: str | None, guard: Guard) -> None:
    if not json_file:
        for name, value, style in measures:
            print(f"{name:16}{'-' if math.isnan(value) else format(value, style):>8}")
        return
    text = json.dumps({m.key: None if math.isnan(m.value) else m.value for m in measures})
    if json_file == "-":
        print(text)
        return
    with guard.writing(Path(json_file)) as partial:
        partial.write_text(text + "\n")


def _wider(arguments: argparse.Namespace, options: dict[str, Any]) -> "list[Measure]":
    from facepyramid.data.formats.wider import read_wider
    from facepyramid.evaluation import measures, subsets

    if arguments.output:
        raise InputError("--output draws the eyes' errors, and WIDER FACE has only boxes")
    pictures = subsets.listed(read_wider(arguments.set, arguments.split or "val"), arguments.only)
    return measures.of_wider(common.with_progress(pictures, "picture"), *_detectors(options))


def _detectors(options: dict[str, Any]) -> tuple[Detector, Detector]:
    """The one that was asked for, and the one that average precision is taken with."""
    from facepyramid.evaluation.boxes import LOW_CONFIDENCE

    return Detector(**options), Detector(**options | {"min_confidence": LOW_CONFIDENCE})


def _pictures(arguments: argparse.Namespace, options: dict[str, Any]) -> "list[Measure]":
    from facepyramid.data.formats.sets import read_labelled
    from facepyramid.evaluation import measures, subsets
    from facepyramid.evaluation.report import PICTURES, Report

    pictures = subsets.listed(read_labelled(arguments.set, arguments.split), arguments.only)
    if folder := arguments.output:
        inputs = [Path(str(each.path)) for each in pictures]
        arguments.guard.check([folder / name for name in PICTURES], inputs)
    usual, eager = _detectors(options)
    report = Report.of(usual, common.with_progress(pictures, "picture"))
    if folder:
        report.draw(folder)
        for path in filter(Path.is_file, (folder / name for name in PICTURES)):
            seal(path)
    return measures.of_set(report, eager)


def _clip(arguments: argparse.Namespace, options: dict[str, Any]) -> "list[Measure]":
    from facepyramid.data.formats.tracks import read_tracks
    from facepyramid.evaluation import measures

    truth, frames = read_tracks(arguments.boxes), track(arguments.set, **options)
    found = [frame.faces for frame in common.with_progress(frames, "frame")]
    if max(truth) >= len(found):
        raise InputError(
            f"{arguments.boxes}: labels frame {max(truth)}, but the clip's last is {len(found) - 1}"
        )
    return measures.of_clip(found, truth)
