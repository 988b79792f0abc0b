"""Check a labelled set, or prepare the public sets for training.

examples:
  facepyramid data check my-faces/ -o sheet.jpg
  facepyramid data prepare train.zip MTFL.zip -o data/
  facepyramid data prepare WIDER_train.zip wider_face_split.zip label.txt -o data/
"""

import argparse
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facepyramid.cli import common, outputs
from facepyramid.errors import InputError
from facepyramid.media.files import hidden_folder
from facepyramid.media.images.pictures import check_picture_name, write_picture
from facepyramid.media.output.results import printable

if TYPE_CHECKING:
    from facepyramid.data.formats.labels import LabelledPicture
    from facepyramid.media.output.contact_sheet import Cell

_SHOWN = 48


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, dest="action")
    check = actions.add_parser("check", help="counts, bad pictures, stray points and swapped eyes")
    check.add_argument("set", type=Path, help=common.SET_HELP)
    check.add_argument("-o", "--output", type=Path, help="draw a contact sheet into this picture")
    outputs.add_overwrite(check)
    prepare = actions.add_parser(
        "prepare", help="convert CUHK, MTFL, Caltech, BioID and WIDER FACE"
    )
    prepare.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="an archive, folder or label file"
    )
    prepare.add_argument("-o", "--output", type=Path, required=True, help="the data folder")
    outputs.add_overwrite(prepare)


def run(arguments: argparse.Namespace) -> int:
    return (_check if arguments.action == "check" else _prepare)(arguments)


def _prepare(arguments: argparse.Namespace) -> int:
    from facepyramid.data.formats.originals import prepare

    with hidden_folder(arguments.output) as stage:
        lines = list(prepare(arguments.sources, stage))
        arguments.guard.install(stage, arguments.output)
    for line in lines:
        print(printable(line.replace(str(stage), str(arguments.output), 1)))
    return 0


def _check(arguments: argparse.Namespace) -> int:
    from facepyramid.data.formats.checking import faults, faults_of_the_whole
    from facepyramid.data.formats.sets import read_labelled, read_set
    from facepyramid.data.formats.splits import SPLITS
    from facepyramid.media.output.contact_sheet import contact_sheet

    pictures = read_labelled(arguments.set)
    if output := arguments.output:
        check_picture_name(output)
        arguments.guard.check([output], [Path(str(each.path)) for each in pictures])
    print(f"{'split':6}{'pictures':>10}{'faces':>10}{'median eye distance':>22}")
    splits = {split: read_set(arguments.set, split) for split in SPLITS}
    for split, own in (splits | {"all": pictures}).items():
        distances = np.array([abs(face[1] - face[0]) for picture in own for face in picture.faces])
        median = f"{np.nanmedian(distances):.1f}" if np.isfinite(distances).any() else "-"
        print(f"{split:6}{len(own):10}{len(distances):10}{median:>22}")
    names = dict.fromkeys(name for each in {p.markup: 0 for p in pictures} for name in each.further)
    if names:
        print(printable(textwrap.shorten(f"{len(names)} further points: {', '.join(names)}", 200)))

    for line in (general := list(faults_of_the_whole(arguments.set, splits))):
        print(printable(line))
    faulty, sound = pictures[:0], pictures[:0]
    for picture in common.with_progress(pictures, "picture"):
        lines = list(faults(picture))
        for line in lines:
            print(printable(line))
        (faulty if lines else sound).append(picture)
    print(f"{len(faulty)} of {len(pictures)} pictures have faults")

    if output:
        cells: list[Cell] = []
        for picture in faulty[: _SHOWN // 2] + sound[:: max(len(sound) // _SHOWN, 1)]:
            if len(cells) < _SHOWN and len(picture.faces):
                with suppress(InputError):  # It is reported above.
                    cells.append(_cell(picture))
        if cells:
            write_picture(output, contact_sheet(cells), arguments.guard.writing)
    return int(bool(faulty or general))


def _cell(picture: "LabelledPicture") -> "Cell":
    """Its first face, of those that are taught and have eyes if there are any."""
    from facepyramid.data.formats.markup import POINTS
    from facepyramid.evaluation.stills import has_eyes
    from facepyramid.media.output.contact_sheet import Cell

    n = np.lexsort([~has_eyes(picture.faces), picture.details["ignore"]])[0]
    points, box = picture.points([*POINTS, *picture.markup.further])[n], picture.details["box"][n]
    shown = None if np.isnan(box).any() else box
    return Cell(picture.pixels(), picture.path.name, points, np.empty(0, complex), shown)
