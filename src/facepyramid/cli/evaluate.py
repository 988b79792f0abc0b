"""Score a model on a labelled set of pictures, or on a clip with one face's boxes.

examples:
  facepyramid evaluate my-faces/ --split val --model my-model -o report/
  facepyramid evaluate clip.mp4 --boxes clip.csv
"""

import argparse
from pathlib import Path

from facepyramid.cli import common, outputs
from facepyramid.errors import InputError
from facepyramid.inference.detector import Detector
from facepyramid.inference.tracker import track


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("set", type=Path, help=f"{common.SET_HELP}; with --boxes, a video")
    parser.add_argument("--split", choices=("train", "val", "test"), help="(default: all)")
    parser.add_argument("--boxes", type=Path, help="a table with the columns frame,x,y,w,h")
    parser.add_argument(
        "-o", "--output", type=Path, help="a folder for the d_eye curve and the worst cases"
    )
    common.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.boxes and (arguments.split or arguments.output):
        raise InputError("--split and --output are for pictures; `track -o` draws a clip's faces")
    for name, value in (_clip if arguments.boxes else _pictures)(arguments).items():
        print(f"{name:16}{value:>8}")
    return 0


def _pictures(arguments: argparse.Namespace) -> dict[str, object]:
    from facepyramid.data.formats.sets import read_labelled
    from facepyramid.evaluation.report import PICTURES, THRESHOLDS, Report

    pictures = read_labelled(arguments.set, arguments.split)
    if folder := arguments.output:
        inputs = [Path(str(each.path)) for each in pictures]
        outputs.check_outputs(inputs, [folder / name for name in PICTURES])
    detector = Detector(**common.options_of(arguments))
    report = Report.of(detector, common.with_progress(pictures, "picture"))
    if folder:
        report.draw(folder)
    result = report.score()
    return {
        "pictures": len(pictures),
        "faces": len(result.errors),
        **{f"d_eye <= {limit}": f"{result.within(limit):.1%}" for limit in THRESHOLDS},
        "found": f"{result.found:.1%}",
        "false faces": result.false_faces,
    }


def _clip(arguments: argparse.Namespace) -> dict[str, object]:
    from facepyramid.data.formats.labels import read_boxes
    from facepyramid.evaluation.clips import score_boxes

    boxes, frames = (
        read_boxes(arguments.boxes),
        track(arguments.set, **common.options_of(arguments)),
    )
    found = [frame.faces for frame in common.with_progress(frames, "frame")]
    if max(boxes) >= len(found):
        raise InputError(
            f"{arguments.boxes}: labels frame {max(boxes)}, but the clip's last is {len(found) - 1}"
        )
    result = score_boxes(found, boxes)
    return {
        "labelled frames": len(boxes),
        "held": f"{result.held:.1%}",
        "other faces": result.other_faces,
        "id switches": result.id_switches,
    }
