"""What the sets' own authors labelled, laid over the teacher's faces.

Each function takes a set's folder and gives a function of a picture's path and its faces, which
returns the corrected faces.
"""

import json
import re
from xml.etree import ElementTree

import numpy as np
from scipy.io import loadmat

from experiments.labelling.faces import Face, overlaps
from facepyramid.data.formats.labels import LANDMARKS, read_faces_csv
from facepyramid.data.formats.wider import read_point_file, read_wider

_SAME_FACE = 0.3
_HALF = 0.5 + 0.5j
_UNLABELLED_ODDS = 0.1  # of a teacher's face that thorough authors did not label


def wider(folder):
    root = folder.parents[1]
    boxes = {picture.path: picture.boxes for picture in read_wider(root, "train")}
    marked = read_point_file(root / "train_landmarks.txt")

    def correct(path, faces):
        own = [Face(_corners(*box)) for box in boxes.get(path, ()) if min(box[2:]) > 1]
        given = zip(*marked.get(path.relative_to(folder).as_posix(), ((), ())), strict=True)
        with_points = [Face(_corners(*box), points + _HALF, precision=0.6) for box, points in given]
        own = [_take(with_points, face.corners) or face for face in own]
        for face in own:
            if seen := _take(faces, face.corners):
                face.visibility = seen.visibility
                if not face.precision and seen.confidence > 0.5:
                    face.points, face.precision = seen.points, seen.precision
        for face in faces:
            face.scale_odds(_UNLABELLED_ODDS)
        return own + faces

    return correct


def points_csv(precision, shift=0j):
    """For a `faces.csv` of points, which lie `shift` from where the other sets' would."""

    def read(folder):
        labelled = {each.path: each.faces for each in read_faces_csv(folder.parent / "faces.csv")}

        def correct(path, faces):
            for points in labelled.get(path, np.empty((0, 6)))[:, LANDMARKS] + _HALF - shift:
                face = _confirm(faces, np.nanmean(points), 2.6 * abs(points[1] - points[0]))
                if not face.ignore:
                    face.points = np.where(np.isnan(points), face.points, points)
                    face.precision = precision
            return faces

        return correct

    return read


def coco(folder):
    """A person with a visible nose and eye shows a face."""
    content = json.loads((folder / "instances_val2017.json").read_text())
    names = {image["id"]: image["file_name"] for image in content["images"]}
    people = {names[each["image_id"]]: each["keypoints"] for each in content["annotations"]}

    def correct(path, faces):
        x, y, visibility = np.reshape(people.get(path.name, [0] * 15)[:15], (5, 3)).T
        if visibility[0] == 2 and (visibility[1:3] == 2).any():
            head = (x + 1j * y)[visibility > 0]
            _confirm(faces, complex(x[0], y[0]), 1.4 * abs(head[:, None] - head).max())
        return faces

    return correct


def crowds(folder):
    """Every head has a point, whether or not it shows a face."""

    def correct(path, faces):
        name = path.with_suffix(".mat").name.replace("images", "ground-truth_GT")
        heads = loadmat(folder / name)["image_info"][0, 0][0, 0][0] @ [1, 1j]
        for face in faces:
            on_a_head = abs(heads - face.corners.mean()).min() < 0.7 * face.size
            face.scale_odds(2 if on_a_head else _UNLABELLED_ODDS)
        return faces

    return correct


def mafa(folder):
    """Its boxes are tighter than WIDER's, so they only say where the faces are."""

    def correct(path, faces):
        for each in ElementTree.parse(path.with_suffix(".xml")).iter("object"):
            left, top, right, bottom = (
                float(each.findtext(f"bndbox/{name}")) for name in ("xmin", "ymin", "xmax", "ymax")
            )
            face = _confirm(faces, complex(left + right, top + bottom) / 2, 1.1 * (right - left))
            if each.findtext("name") == "HaveMask":
                face.visibility = np.array([1, 1, np.nan, 0, 0])
        return faces

    return correct


def masks(_):
    """Most wear one, and nothing says which."""

    def correct(path, faces):
        for face in faces:
            face.visibility[2:] = np.nan
        return faces

    return correct


def london(_):
    def correct(path, faces):
        side, view = re.match(r"[a-z]+_(left|right|)_?([a-z3]+)", path.name).groups()
        turn = {"front": 0, "3quarter": 45, "profile": 90}[view]
        return _posed(faces, turn * (1 if side == "right" else -1), 0)

    return correct


def pointing04(_):
    def correct(path, faces):
        tilt, pan = map(int, re.search(r"([+-]\d+)([+-]\d+)$", path.stem).groups())
        return _posed(faces, -pan, tilt)

    return correct


def _posed(faces, yaw, pitch):
    """For a picture of one person."""
    faces = sorted(faces, key=lambda face: -face.confidence * face.size)[:1]
    for face in faces:
        face.confidence, face.head_pose = 1.0, np.array([yaw, pitch], float)
        face.visibility = np.ones(5)
    return faces


def _corners(x, y, width, height):
    return complex(x, y) + _HALF + np.array([0, complex(width, height)])


def _take(faces, corners):
    """Remove the face that lies in this box, and return it."""
    if faces:
        overlap = overlaps(corners[None], np.array([face.corners for face in faces]))[0]
        if overlap.max() > _SAME_FACE:
            return faces.pop(overlap.argmax())
    return None


def _confirm(faces, point, size):
    """The face of about this size at `point`, made sure. Where the teacher saw none, a region to
    ignore is added."""
    there = [face for face in faces if face.holds(point) and 0.4 < face.size / size < 3]
    if there:
        face = max(there, key=lambda face: face.confidence)
        face.confidence = 1.0
        return face
    faces.append(Face(point + size * np.array([-_HALF, _HALF]), ignore=True))
    return faces[-1]
