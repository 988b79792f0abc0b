"""Erase the faces in pictures and video.

examples:
  facepyramid blur photo.jpg -o anonymous.jpg
  facepyramid blur holiday/ -o anonymous/
  facepyramid blur clip.mp4 -o anonymous.mp4 --margin 0.4
"""

import argparse
import functools
import itertools
from contextlib import closing
from pathlib import Path

from facepyramid.anonymising.anonymiser import FOR_PICTURES, FOR_VIDEO, MARGIN, Anonymiser
from facepyramid.anonymising.files import planned
from facepyramid.cli import common, outputs, parallel
from facepyramid.errors import InputError
from facepyramid.media.video.opening import is_video_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a picture, a video or a folder"
    )
    parser.add_argument("-o", "--output", required=True, help="a file for one input, else a folder")
    parser.add_argument(
        "--margin",
        type=float,
        default=MARGIN,
        metavar="SHARE",
        help=f"erase this much more on each side, in parts of a face's size (default: {MARGIN})",
    )
    outputs.add_overwrite(parser)
    parallel.add_arguments(parser)
    defaults = {
        name: f"{value}" + f", and {FOR_VIDEO[name]} in video" * (value != FOR_VIDEO[name])
        for name, value in FOR_PICTURES.items()
    }
    common.add_options(parser, defaults, without=["max_faces"])


def run(arguments: argparse.Namespace) -> int:
    options = common.options_of(arguments)
    anonymiser = Anonymiser(arguments.margin, arguments.guard, **options)
    batch, files = planned(arguments.paths, arguments.output, arguments.guard)
    for fault in batch.faults:
        common.report(fault)
    failures, work = len(batch.faults), functools.partial(_work, anonymiser)
    videos = [job for job in files.items() if is_video_name(job[1])]
    pictures = [job for job in files.items() if not is_video_name(job[1])]
    common.quieten_pillow()
    with closing(parallel.in_threads(work, pictures, parallel.workers(arguments))) as done:
        # Videos stay in this thread, where Ctrl-C reaches them. Their codecs use the other cores.
        faults = itertools.chain(done, map(work, videos))
        for error in filter(None, common.with_progress(faults, "file", len(files))):
            common.report(error)
            failures += 1
    if batch.passed_over:
        common.report(
            InputError(f"files left out as neither picture nor video: {batch.passed_over}")
        )
    return int(bool(failures))


def _work(anonymiser: Anonymiser, job: tuple[Path, Path]) -> InputError | None:
    try:
        anonymiser.write(*job)
    except (InputError, OSError) as error:
        return common.restated(error)
    return None
