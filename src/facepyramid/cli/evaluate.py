"""Score a model on a labelled set of pictures, or on a clip with one face's boxes.

examples:
  facepyramid evaluate my-faces/ --split val --model my-model -o report/
  facepyramid evaluate wider/ --only wider/tuning.txt --json -
  facepyramid evaluate clip.mp4 --boxes clip.csv
"""

import argparse
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from facepyramid.cli import common, outputs
from facepyramid.errors import InputError
from facepyramid.inference.detector import Detector
from facepyramid.inference.tracker import track
from facepyramid.media.files import written_whole


class _Measure(NamedTuple):
    name: str
    value: float
    style: str = ""  # how the table shows it


_SHARE = ".1%"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sets = f"{common.SET_HELP}; WIDER FACE's folder; with --boxes, a video"
    parser.add_argument("set", type=Path, help=sets)
    parser.add_argument(
        "--split", choices=("train", "val", "test"), help="(default: all; of WIDER FACE, val)"
    )
    parser.add_argument(
        "--only", type=Path, metavar="LIST", help="score the pictures that this file names"
    )
    parser.add_argument("--boxes", type=Path, help="a table with the columns frame,x,y,w,h")
    parser.add_argument("--json", metavar="FILE", help="the measures as JSON; - prints them")
    parser.add_argument(
        "-o", "--output", type=Path, help="a folder for the d_eye curve and the worst cases"
    )
    common.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from facepyramid.data.formats.wider import is_wider

    if arguments.boxes and (arguments.split or arguments.output or arguments.only):
        raise InputError(
            "--split, --only and --output are for pictures; `track -o` draws a clip's faces"
        )
    score = _clip if arguments.boxes else _wider if is_wider(arguments.set) else _pictures
    measures = score(arguments, common.options_of(arguments))
    if not arguments.json:
        for name, value, style in measures:
            print(f"{name:16}{'-' if math.isnan(value) else format(value, style):>8}")
        return 0
    text = json.dumps({_key(name): None if math.isnan(v) else v for name, v, _ in measures})
    if arguments.json == "-":
        print(text)
    else:
        with written_whole(Path(arguments.json)) as partial:
            partial.write_text(text + "\n")
    return 0


def _key(name: str) -> str:
    return name.lower().replace(" <= ", " ").replace(" ", "_")


def _wider(arguments: argparse.Namespace, options: dict[str, Any]) -> list[_Measure]:
    from facepyramid.data.formats.wider import read_wider
    from facepyramid.evaluation import boxes

    if arguments.output:
        raise InputError("--output draws the eyes' errors, and WIDER FACE has only boxes")
    pictures = _chosen(read_wider(arguments.set, arguments.split or "val"), arguments.only)
    detectors = Detector(**options), Detector(**options | {"min_confidence": boxes.LOW_CONFIDENCE})
    usual: list[boxes.Matches] = []
    low: list[boxes.Matches] = []
    for picture in common.with_progress(pictures, "picture"):
        pixels = picture.pixels()
        for matches, detector in zip((usual, low), detectors, strict=True):
            matches.append(boxes.Matches.of(boxes.Detections.of(detector(pixels)), picture.boxes))
    levels = {name: [each.levels[name] for each in pictures] for name in pictures[0].levels}
    counted = levels.get("medium") or levels["all"]
    found, median_iou = boxes.recall(usual, counted)
    return [
        _Measure("pictures", len(pictures)),
        *(_Measure(f"AP {n}", boxes.average_precision(low, c), _SHARE) for n, c in levels.items()),
        _Measure("faces", int(sum(own.sum() for own in counted))),
        _Measure("found", found, _SHARE),
        _Measure("median IoU", median_iou, ".2f"),
        _Measure("false faces", boxes.false_faces(usual)),
    ]


def _pictures(arguments: argparse.Namespace, options: dict[str, Any]) -> list[_Measure]:
    from facepyramid.data.formats.sets import read_labelled
    from facepyramid.evaluation.report import PICTURES, THRESHOLDS, Report

    pictures = _chosen(read_labelled(arguments.set, arguments.split), arguments.only)
    if folder := arguments.output:
        inputs = [Path(str(each.path)) for each in pictures]
        outputs.check_outputs(inputs, [folder / name for name in PICTURES])
    report = Report.of(Detector(**options), common.with_progress(pictures, "picture"))
    if folder:
        report.draw(folder)
    result = report.score()
    return [
        _Measure("pictures", len(pictures)),
        _Measure("faces", len(result.errors)),
        *(_Measure(f"d_eye <= {limit}", result.within(limit), _SHARE) for limit in THRESHOLDS),
        _Measure("found", result.found, _SHARE),
        _Measure("false faces", result.false_faces),
    ]


def _chosen(pictures: Sequence[Any], listing: Path | None) -> Sequence[Any]:
    from facepyramid.evaluation.subsets import listed

    return listed(pictures, listing) if listing else pictures


def _clip(arguments: argparse.Namespace, options: dict[str, Any]) -> list[_Measure]:
    from facepyramid.data.formats.labels import read_boxes
    from facepyramid.evaluation.clips import score_boxes

    boxes, frames = read_boxes(arguments.boxes), track(arguments.set, **options)
    found = [frame.faces for frame in common.with_progress(frames, "frame")]
    if max(boxes) >= len(found):
        raise InputError(
            f"{arguments.boxes}: labels frame {max(boxes)}, but the clip's last is {len(found) - 1}"
        )
    result = score_boxes(found, boxes)
    return [
        _Measure("labelled frames", len(boxes)),
        _Measure("held", result.held, _SHARE),
        _Measure("other faces", result.other_faces),
        _Measure("id switches", result.id_switches),
    ]
