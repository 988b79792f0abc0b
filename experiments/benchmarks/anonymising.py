"""How many of the faces that YuNet is sure of `blur` leaves bare, on WIDER's tuning pictures."""

import argparse
import math
from pathlib import Path

import numpy as np

from experiments.benchmarks import peers
from experiments.benchmarks.harness import percent, rgb, row, table
from facepyramid.anonymising.anonymiser import MARGIN, Anonymiser
from facepyramid.data.formats.wider import read_wider
from facepyramid.evaluation.subsets import listed
from facepyramid.media.output.guard import Guard

SURE, NARROWEST = 0.9, 20  # YuNet's score, and pixels
HIDDEN = 0.9  # the share of a face's box that must be erased


def window(left, top, right, bottom):
    return np.s_[max(int(top), 0) : math.ceil(bottom), max(int(left), 0) : math.ceil(right)]


def main(arguments):
    pictures = listed(read_wider(arguments.wider), arguments.wider / "tuning.txt")[
        :: arguments.every
    ]
    yunet = peers.yunet(arguments.yunet, SURE, longer_side=math.inf)
    given = {name: getattr(arguments, name) for name in ("min_confidence", "min_eye_distance")}
    options = {name: value for name, value in given.items() if value is not None}
    anonymiser, find = Anonymiser(MARGIN, Guard(), model=arguments.model, **options), yunet.start()
    bare, erased = [], []
    for pixels in map(rgb, pictures):
        mask = np.zeros(pixels.shape[:2], bool)
        for cover in anonymiser.covers(pixels):
            mask[window(*cover)] = True
        boxes = [face.box for face in yunet.faces(find(pixels), pixels) if face.box[2] >= NARROWEST]
        bare += [mask[window(x, y, x + w, y + h)].mean() < HIDDEN for x, y, w, h in boxes]
        erased.append(mask.mean())
    table("Pictures", "Faces", "Bare, %", "Pixels erased, %")
    row(len(pictures), len(bare), percent(np.mean(bare)), percent(np.mean(erased)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wider", type=Path, help="WIDER FACE's folder, with tuning.txt")
    parser.add_argument("yunet", type=Path, help="YuNet-n's ONNX file")
    parser.add_argument("--model", default="default")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth picture")
    parser.add_argument("--min-confidence", type=float)
    parser.add_argument("--min-eye-distance", type=float)
    main(parser.parse_args())
