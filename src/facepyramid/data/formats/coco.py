"""COCO keypoints and COCO detection files, as CVAT, Roboflow and `facepyramid detect` save them."""

import json
import math
import re
from pathlib import Path
from typing import Any

from facepyramid.data.formats import sheets
from facepyramid.data.formats.labels import SETS_READ, LabelledPicture, set_details
from facepyramid.data.formats.markup import BY_COUNT, USUAL, Markup
from facepyramid.data.formats.objects import Object, face_classes, labelled, object_of
from facepyramid.data.formats.splits import Assigned, split_named
from facepyramid.errors import InputError

_ROBOFLOW = "_annotations.coco.json"  # in each split's folder, among its pictures
_ATTRIBUTES = ("yaw", "pitch", "right_eye_openness", "left_eye_openness")


def coco_files(folder: Path) -> list[Path]:
    """Those in the usual places. Keypoints come first: they are the same objects with points."""
    patterns = "*keypoints*.json", "instances*.json", "*.json"
    for pattern in (*(f"annotations/{each}" for each in patterns), f"*/{_ROBOFLOW}"):
        if files := sheets.files(folder, pattern):
            return files
    return []


def read_coco(path: Path) -> list[Assigned]:
    """The file's name tells its split, and where its pictures are."""
    subset = re.sub(r".*(keypoints|instances)_", "", path.stem)
    split = split_named(path.absolute().parent.name if path.name == _ROBOFLOW else subset)
    coco, root = _loaded(path), path.absolute().parent.parent
    folders = [root / "images" / subset, root / "images", root / subset, root]
    folders.insert(3 if path.absolute().parent.name == "annotations" else 0, path.parent)
    try:
        names = [image["file_name"] for image in coco["images"]]
        paths = sheets.located(names, [*folders, path.parent / "images"])
        return [(split, picture) for picture in _pictures(coco, paths)]
    except KeyError as error:
        raise InputError(f"{path}: not a whole COCO file: {error} is missing") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: {error}") from error


def _loaded(path: Path) -> dict[str, Any]:
    text = sheets.text(path).strip()
    try:
        coco, end = json.JSONDecoder().raw_decode(text)  # JSON Lines get the second message.
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from error
    for key in ("categories", "images", "annotations"):
        if not isinstance(coco, dict) or key not in coco:
            raise InputError(f"{path}: not COCO, as {key!r} is missing; {SETS_READ}")
    if text[end:]:
        raise InputError(f"{path}: not JSON: there is more after its end")
    return coco


def _pictures(coco: dict[str, Any], paths: list[Path]) -> list[LabelledPicture]:
    markups = _face_markups(coco)
    distinct = list(dict.fromkeys(each for each in markups.values() if each))
    if len(distinct) > 1:
        distinct = [Markup(tuple(dict.fromkeys(name for each in distinct for name in each.names)))]
    markup = distinct[0] if distinct else USUAL
    objects: dict[Any, list[Object]] = {image["id"]: [] for image in coco["images"]}
    if len(objects) < len(paths):
        raise ValueError("two images have the same id")
    for annotation in coco["annotations"]:
        if (kind := annotation["category_id"]) in markups:
            try:
                if annotation["image_id"] not in objects:
                    raise ValueError(f"there is no image {annotation['image_id']!r}")
                objects[annotation["image_id"]].append(_object(annotation, markups[kind], markup))
            except ValueError as error:
                raise ValueError(f"annotation {annotation.get('id')}: {error}") from error
    return labelled(list(zip(paths, objects.values(), strict=True)), markup)


def _face_markups(coco: dict[str, Any]) -> dict[Any, Markup | None]:
    """For each category of faces."""
    categories = {each["id"]: each for each in coco["categories"]}
    used = {each["category_id"] for each in coco["annotations"]}
    if unknown := used - set(categories):
        raise ValueError(f"there is no category {unknown.pop()!r}")
    # Roboflow lists the classes' parent as a category too.
    parents = {each.get("supercategory") for key, each in categories.items() if key in used}
    categories = {k: c for k, c in categories.items() if k in used or c["name"] not in parents}
    markups = {key: _markup(own) for key, c in categories.items() if (own := c.get("keypoints"))}
    names = {key: str(each["name"]) for key, each in categories.items()}
    faces = face_classes(names, [key for key, markup in markups.items() if markup.has_eyes])
    if any(key in markups and not markups[key].has_eyes for key in faces):
        raise ValueError("no category has the keypoints right_eye and left_eye; give them names")
    return {key: markups.get(key) for key in categories if key in faces}


def _markup(names: list[Any]) -> Markup:
    """CVAT numbers a skeleton's points as they were drawn, so a few could be in any order."""
    is_numbered = len(names) >= 20 and all(str(name).isdecimal() for name in names)
    return (is_numbered and BY_COUNT.get(len(names))) or Markup.named(list(map(str, names)))


def _object(annotation: dict[str, Any], own: Markup | None, markup: Markup) -> Object:
    """`own` is its category's markup, and `markup` the whole file's."""
    triples = {}
    if own and (keypoints := annotation.get("keypoints")):
        if not _are_numbers(keypoints, 3 * len(own.names)):
            raise ValueError(
                f"expected the numbers x, y and visibility for each of {len(own.names)} keypoints"
            )
        triples = {name: keypoints[3 * n : 3 * n + 3] for n, name in enumerate(own.names)}
    if (box := annotation.get("bbox")) and not _are_numbers(box, 4):
        raise ValueError("expected the numbers x, y, width and height as its bbox")
    points = [triples.get(name, (0, 0, 0)) for name in markup.names]
    found = object_of(annotation["category_id"], markup, points, box)
    attributes = annotation.get("attributes")
    details = {
        "confidence": annotation.get("score"),
        "ignore": bool(annotation.get("iscrowd") or annotation.get("ignore")),
        **{name: attributes.get(name) for name in _ATTRIBUTES if isinstance(attributes, dict)},
    }
    set_details(found.details, details)
    return found


def _are_numbers(values: Any, count: int) -> bool:
    are_finite = (isinstance(each, int | float) and math.isfinite(each) for each in values)
    return len(values) == count and all(are_finite)
