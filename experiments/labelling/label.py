"""Label pictures with the teachers, and write each set as shrunk copies and a `faces.csv`.

The labels are model-labelled, except where a set's own authors give them. What the teachers said
is kept in OUTPUT/.teachers, so a stopped run goes on, and several may share out the sets.
"""

import argparse
import csv
import functools
import pickle
import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from experiments.labelling import mesh
from experiments.labelling.sets import SOURCES, Source
from experiments.labelling.voting import vote
from experiments.labelling.yunet import YuNet
from facepyramid.data.formats.labels import read_faces_csv
from facepyramid.media.images.pictures import is_picture_name
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import LANDMARKS

_CHUNK = 500
_LEAST_CONFIDENCE, _LEAST_SIZE, _LEAST_MESHED = 0.05, 6, 56
_COLUMNS = [
    *("image", "split", "box_x", "box_y", "box_w", "box_h", "confidence", "ignore", "precision"),
    *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy"),
    *("yaw", "pitch", "right_eye_openness", "left_eye_openness"),
    *(f"{name}_visibility" for name in LANDMARKS),
]
_SHUT, _SHUT_SIZE = 0.4, 110  # Shut eyes are rare, so a picture that has them stays sharp.
# The eyes' distance over the face's size, where the far side is hidden and where it shows.
_PROFILE = 0.14, 0.24
_HELD_OUT = "Person11", "Person12"  # of Pointing'04


def label_set(folder, source, output, teachers):
    paths = sorted(filter(is_picture_name, folder.rglob("*")))
    correct = source.authors(folder) if source.authors else lambda _, faces: faces
    splits, rows = _given_splits(folder), []
    output.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(paths), _CHUNK):
        stem = output.parent / ".teachers" / f"{output.name}-{first // _CHUNK:03}"
        views, readings = _Kept(f"{stem}.yunet"), _Kept(f"{stem}.mesh")
        for number, path in enumerate(paths[first : first + _CHUNK], first):
            rgb = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
            zoom = source.searched / max(rgb.shape)
            faces = vote(views.get(path.name, teachers.yunet.views, rgb, zoom))
            for face in faces:
                face.scale_odds(source.odds)
            faces = [face for face in correct(path, faces) if face.confidence >= _LEAST_CONFIDENCE]
            picture = Picture(rgb)
            for face in faces:
                if source.meshed and face.size >= _LEAST_MESHED and face.confidence > 0.5:
                    key = path.name, *face.corners.round()
                    if pair := readings.get(key, teachers.mesh.readings, picture, face):
                        mesh.adopt(face, pair)
                _hide_the_far_side(face)
            copy, zoom = _write_copy(rgb, path, _zoom(rgb, faces, source), output / f"{number:05}")
            head = [copy.name, splits.get(path) or _split(path)]
            kept = [face for face in faces if face.size * zoom.real >= _LEAST_SIZE]
            rows += [head + _cells(face, zoom) for face in kept] or [head]
        views.save()
        readings.save()
    with (output / "faces.csv").open("w", newline="") as file:
        padded = (row + [""] * (len(_COLUMNS) - len(row)) for row in rows)
        csv.writer(file).writerows([_COLUMNS, *padded])
    print(f"{output.name}: {len(paths)} pictures, {len(rows)} rows", flush=True)


class _Kept:
    """Results by key, in a file."""

    def __init__(self, path):
        self._path = Path(path)
        self._results = pickle.loads(self._path.read_bytes()) if self._path.exists() else {}

    def get(self, key, function, *arguments):
        if key not in self._results:
            self._results[key] = function(*arguments)
        return self._results[key]

    def save(self):
        self._path.parent.mkdir(exist_ok=True)
        self._path.write_bytes(pickle.dumps(self._results))


def _given_splits(folder):
    labels = folder.parent / "faces.csv"
    splits = ("train", "val") * labels.exists()
    return {each.path: split for split in splits for each in read_faces_csv(labels, split)}


def _split(path):
    if path.name.startswith("Person"):
        return "val" if path.name.startswith(_HELD_OUT) else "train"
    return "train" if zlib.crc32(path.name.encode()) % 50 else "val"


def _hide_the_far_side(face):
    x = (face.points / face.upright).real
    shown = np.interp((x[1] - x[0]) / face.size, _PROFILE, (0, 1))
    if shown < 1 and face.confidence > 0.5:
        far = [1, 4] if x[2] > (face.corners.mean() / face.upright).real else [0, 3]
        face.visibility[far] = np.fmin(face.visibility[far], shown)


def _zoom(rgb, faces, source):
    sure = [face for face in faces if face.confidence > 0.5 and face.size > 10]
    zoom = source.face_size / np.quantile([face.size for face in sure], 0.25) if sure else 0
    zoom = np.clip(zoom, *np.divide(source.sides, max(rgb.shape)))
    shut = [_SHUT_SIZE / face.size for face in sure if face.openness.max() < _SHUT]
    return min(max([zoom, *shut]), 1)


def _write_copy(rgb, path, zoom, stem):
    """The copy's path, and its zoom along x and y as x + iy."""
    size = np.array(rgb.shape[1::-1])
    if zoom > 0.8 and path.suffix == ".webp":  # It is as small as it gets.
        (copy := stem.with_suffix(".webp")).write_bytes(path.read_bytes())
        return copy, 1 + 1j
    own = np.maximum((size * zoom).round().astype(int), 1)
    image = Image.fromarray(cv2.resize(rgb, own, interpolation=cv2.INTER_AREA))
    image.save(copy := stem.with_suffix(".jpg"), quality=78, optimize=True)
    return copy, complex(*own / size)


def _cells(face, zoom):
    points = np.r_[face.corners, face.points]
    xy = np.stack([points.real * zoom.real, points.imag * zoom.imag], 1) - 0.5
    xy[np.isnan(points)] = np.nan
    values = np.r_[
        *(xy[0], xy[1] - xy[0], face.confidence, face.ignore, face.precision, xy[2:].ravel()),
        *(face.head_pose, face.openness, face.visibility),
    ]
    return ["" if value != value else f"{value:g}" for value in values.round(2).tolist()]


class _Teachers:
    def __init__(self, yunet):
        self.yunet = YuNet(yunet)

    @functools.cached_property
    def mesh(self):
        return mesh.FaceMesh()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", help="of the pool, or any folder (default: the pool's)")
    parser.add_argument("--pool", type=Path, default=Path())
    parser.add_argument("--data", type=Path, default=Path(), help="holds cuhk, aflw and caltech")
    parser.add_argument("--yunet", type=Path, required=True, help="YuNet-n's ONNX file")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    teachers = _Teachers(arguments.yunet)
    for name in arguments.sets or SOURCES:
        source = SOURCES.get(name) or Source(str(Path(name).absolute()))
        is_data, inside = source.folder.startswith("data/"), source.folder.removeprefix("data/")
        folder = (arguments.data if is_data else arguments.pool) / inside
        label_set(folder, source, arguments.output / Path(name).name, teachers)


if __name__ == "__main__":
    main()
