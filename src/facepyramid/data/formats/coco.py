"""COCO keypoints, as CVAT exports them: `annotations/person_keypoints_SUBSET.json` and
`images/SUBSET/`."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import (
    BOX_SIDE,
    LANDMARKS,
    POINTS,
    UNLABELLED,
    LabelledPicture,
    Row,
    face_of,
    plain_details,
)
from facepyramid.errors import InputError
from facepyramid.pose import MEAN_FACE, fit_poses

# COCO's (0, 0) is the top-left pixel's corner, and ours its centre.
_ORIGIN = 0.5 + 0.5j


def coco_files(folder: Path) -> list[Path]:
    return sorted((folder / "annotations").glob("*keypoints*.json"))


def read_coco(path: Path, split: str | None = None) -> list[LabelledPicture]:
    """The file's pictures, if its subset's name starts as `split` does, or for no `split`.

    Keypoints are known by the names of `faces.csv`. A person with an unlabelled eye becomes a
    region to ignore.
    """
    subset = path.stem.rpartition("keypoints_")[2]
    if split and not subset.lower().startswith(split):
        return []
    text = sheets.text(path)
    try:
        labelled = _faces_by_name(json.loads(text))
    except KeyError as error:
        raise InputError(f"{path}: not COCO keypoints: {error} is missing") from error
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: {error}") from error
    root = path.absolute().parent.parent
    folder = next(filter(Path.is_dir, (root / "images" / subset, root / "images")), path.parent)
    return [LabelledPicture.of(folder / name, faces) for name, faces in labelled]


def _faces_by_name(coco: dict[str, Any]) -> list[tuple[str, list[Row]]]:
    names = {
        category["id"]: [re.sub(r"[ -]", "_", name.lower()) for name in category["keypoints"]]
        for category in coco["categories"]
        if "keypoints" in category
    }
    names = {key: its for key, its in names.items() if {*POINTS[:2]} <= {*its}}
    if not names:
        raise ValueError("no category has the keypoints right_eye and left_eye")
    pictures: dict[Any, tuple[str, list[Row]]]
    pictures = {image["id"]: (image["file_name"], []) for image in coco["images"]}
    for annotation in coco["annotations"]:
        if its := names.get(annotation["category_id"]):
            try:
                if annotation["image_id"] not in pictures:
                    raise ValueError(f"there is no image {annotation['image_id']}")
                pictures[annotation["image_id"]][1].extend(_face(annotation, its))
            except ValueError as error:
                raise ValueError(f"annotation {annotation['id']}: {error}") from error
    return list(pictures.values())


def _face(annotation: dict[str, Any], names: list[str]) -> list[Row]:
    """One face or region, or none where nothing says where it is."""
    keypoints = annotation["keypoints"]
    are_numbers = all(isinstance(each, int | float) and math.isfinite(each) for each in keypoints)
    if len(keypoints) != 3 * len(names) or not are_numbers:
        raise ValueError(
            f"expected the numbers x, y and visibility for each of {len(names)} keypoints"
        )
    triples = zip(names, np.reshape(keypoints, (-1, 3)).tolist(), strict=True)
    known = {name: complex(x, y) - _ORIGIN for name, (x, y, visibility) in triples if visibility}
    points, details = [known.get(name, UNLABELLED) for name in POINTS], plain_details(1)
    if {*POINTS[:2]} <= known.keys():
        return [(face_of(points), details.view(float).tolist())]
    if (
        len(landmarks := {n: points[at] for n, at in enumerate(LANDMARKS) if POINTS[at] in known})
        > 1
    ):
        centre, axis = fit_poses(np.array(list(landmarks.values())), MEAN_FACE[list(landmarks)])
        side = BOX_SIDE * abs(axis)
        details["box"] = centre.real - side / 2, centre.imag - side / 2, side, side
    elif box := annotation.get("bbox"):
        details["box"] = np.subtract(box, (_ORIGIN.real, _ORIGIN.imag, 0, 0))
    details["ignore"] = 1
    is_placed = (details["box"][0, 2:] > 0).all()
    return [([UNLABELLED] * len(POINTS), details.view(float).tolist())] * int(is_placed)
