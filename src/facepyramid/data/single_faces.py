"""Pictures that each show one labelled face, held in memory: what the paper's models train on."""

from pathlib import Path

import numpy as np
from PIL import Image

from facepyramid.data.bioid import read_bioid
from facepyramid.data.labels import LabelledPicture
from facepyramid.data.sets import is_bioid, read_set
from facepyramid.errors import InputError
from facepyramid.media.grey import GreyPicture


class SingleFaces:
    """One split of a labelled set, less the pictures that have several faces or none.

    BioID has no `val` split. `held_out` of its training pictures serve as one, for choosing
    settings; with 0, validation shows the test split.

    Attributes:
        planes: for each picture, its grey plane, or with `colour` its red, green and blue ones.
        points: (pictures, 6) labels.
    """

    def __init__(self, root: str, split: str, held_out: int = 0, colour: bool = False) -> None:
        labelled = _read(Path(root).expanduser(), split, held_out)
        labelled = [picture for picture in labelled if len(picture.faces) == 1]
        if not labelled:
            raise InputError(f"{root}: no pictures with one face in the {split} split")
        self.points = np.concatenate([picture.faces for picture in labelled])
        self.planes = [_planes(picture, colour) for picture in labelled]

    def __len__(self) -> int:
        return len(self.planes)


def _read(root: Path, split: str, held_out: int) -> list[LabelledPicture]:
    if not is_bioid(root):
        return read_set(root, split)
    if split == "test" or (split == "val" and not held_out):
        return read_bioid(root, "test")
    pictures = read_bioid(root, "train")
    is_held_out = np.random.default_rng(0).permutation(len(pictures)) < held_out
    return [
        each for each, out in zip(pictures, is_held_out, strict=True) if out == (split == "val")
    ]


def _planes(picture: LabelledPicture, colour: bool) -> list[GreyPicture]:
    image = Image.fromarray(picture.pixels()).convert("RGB" if colour else "L")
    return [GreyPicture(np.asarray(plane)) for plane in image.split()]
