"""From the objects that COCO and YOLO label to faces: which classes are faces, and whether a box
is a face's."""

import cmath
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepyramid.data.formats.labels import (
    BOX_SIDE,
    LANDMARKS,
    LabelledPicture,
    Row,
    face_of,
    plain_details,
)
from facepyramid.data.formats.markup import UNLABELLED, Markup
from facepyramid.pose import MEAN_FACE, fit_poses

# √(width × height) of faces' boxes, in eye distances. A box about five points is smaller, and one
# about a person larger.
_FACE_SIDES = 1.7, 4.0
# Both formats put (0, 0) at the top-left pixel's corner, and we at its centre.
_ORIGIN = 0.5 + 0.5j
_HIDDEN, _VISIBLE = 1.0, 2.0


class Object(NamedTuple):
    kind: Any  # its class
    points: list[complex]  # as `Markup.arranged` gives them
    flags: list[float]  # of the landmarks
    details: np.ndarray  # one record of `DETAILS`

    @property
    def has_eyes(self) -> bool:
        return not any(map(cmath.isnan, self.points[:2]))

    @property
    def box(self) -> np.ndarray:
        return self.details["box"][0]


def face_classes(names: Mapping[Any, str], with_eyes: Collection[Any] = ()) -> set[Any]:
    """Those that have eyes or are called a face; else the only one, unless it is a person."""
    called = {key for key, name in names.items() if re.search(r"(?<![a-z])face", name.lower())}
    if faces := called | set(with_eyes):
        return faces
    if len(names) > 1 or "person" in map(str.lower, names.values()):
        shown = ", ".join(list(names.values())[:8]) + ", ..." * (len(names) > 8)
        raise ValueError(f"no class is called face, only {shown}; put face in the faces' names")
    return set(names)


def object_of(
    kind: Any, markup: Markup, keypoints: Sequence[Sequence[float]], box: Sequence[float] | None
) -> Object:
    """From x, y and COCO's flag of each point, and x, y, width and height, in the files' pixels."""
    details = plain_details(1)
    if box and min(box[2:]) > 0:
        if max(box) <= 1:
            raise ValueError("the box lies within one pixel")
        details["box"] = box[0] - _ORIGIN.real, box[1] - _ORIGIN.imag, *box[2:]
    points = markup.arranged(
        [complex(x, y) - _ORIGIN if v else UNLABELLED for x, y, v in keypoints]
    )
    flags = markup.arranged([flag for *_, flag in keypoints])
    face = face_of(points, has_box=not np.isnan(details["box"]).any())
    return Object(kind, face, [flags[n].real for n in LANDMARKS], details)


def labelled(
    pictures: Sequence[tuple[Path, Sequence[Object]]], markup: Markup
) -> list[LabelledPicture]:
    objects = [each for _, own in pictures for each in own]
    boxed = {
        kind: _are_face_boxes([each for each in objects if each.kind == kind])
        for kind in {each.kind for each in objects}
    }
    # Some sets flag every point with 1, and mean only that it is labelled.
    if any(_VISIBLE in each.flags for each in objects):
        for each in objects:
            each.details["visibility"] = [
                {_HIDDEN: 0, _VISIBLE: 1}.get(flag, np.nan) for flag in each.flags
            ]
    return [LabelledPicture.of(path, _rows(own, boxed), markup=markup) for path, own in pictures]


def _are_face_boxes(objects: Sequence[Object]) -> bool:
    """By most of one class, so that a profile or a cut-off face does not decide."""
    if not (placed := [each for each in objects if each.has_eyes and each.box[2] > 0]):
        return all(cmath.isnan(point) for each in objects for point in each.points)
    _, axes = fit_poses(np.array([each.points for each in placed])[:, LANDMARKS], MEAN_FACE)
    sides = np.sqrt([each.box[2:].prod() for each in placed]) / abs(axes).clip(1e-9)
    return bool(_FACE_SIDES[0] < np.median(sides) < _FACE_SIDES[1])


def _rows(objects: Sequence[Object], boxed: Mapping[Any, bool]) -> list[Row]:
    """A face may be labelled twice, by a rectangle and by a skeleton."""
    bare = [each for each in objects if boxed[each.kind] and not each.has_eyes]
    faces, joined = [], set()
    for each in objects:
        if not boxed[each.kind] and each.has_eyes:
            around = [b for b in bare if id(b) not in joined and _holds(b.box, each.points[:2])]
            box = min(around, key=lambda other: other.box[2], default=None)
            each.details["box"] = np.nan if box is None else box.box
            joined.add(id(box))
        elif not boxed[each.kind]:
            each = _region(each)
        if each.has_eyes or each.box[2] > 0:
            faces.append(each)
    return [(f.points, f.details.view(float).tolist()) for f in faces if id(f) not in joined]


def _holds(box: np.ndarray, points: Sequence[complex]) -> bool:
    return all(0 <= p.real - box[0] <= box[2] and 0 <= p.imag - box[1] <= box[3] for p in points)


def _region(person: Object) -> Object:
    """Where a face without both eyes is, as nearly as that can be told, to be ignored."""
    landmarks, details = np.array(person.points)[LANDMARKS], plain_details(1)
    details["box"], details["ignore"] = person.box, 1
    if np.isfinite(landmarks).sum() > 1:
        centre, axis = fit_poses(landmarks, MEAN_FACE)
        side = BOX_SIDE * abs(axis)
        details["box"] = centre.real - side / 2, centre.imag - side / 2, side, side
    return person._replace(points=[UNLABELLED] * len(person.points), details=details)
