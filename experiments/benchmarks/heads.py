"""Head pose, blinks and visibility, beside Face Mesh. Head pose needs --pool.

A cell is empty where a model does not give what it would need.
"""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from experiments.benchmarks import conditions, harness, mediapipe_peers, peers
from experiments.benchmarks.harness import OURS, frames_of, percent, race, rgb, row, table
from experiments.benchmarks.mediapipe_peers import MESH
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_faces_csv
from facepyramid.evaluation.stills import eyes_of, match
from facepyramid.media.images.pictures import read_pixels

_UNSEEN_PEOPLE, _MOST_TILT = (11, 12), 30
_SLACK = 1  # frames by which two blinks may miss each other and still be the same
_VISIBILITIES = 0, 0.25, 0.5, 0.75, 0.9, 1


def _contenders(arguments, video=False):
    mesh = mediapipe_peers.mesh_entry(arguments, video=video)
    return {OURS: peers.ours(arguments.model, video)} | mesh


def _values(faces, name, count):
    """(faces, count) values of an attribute. NaN stands for no face, or for no value."""
    values = np.full((len(faces), count), np.nan)
    for own, face in zip(values, faces, strict=True):
        if face and getattr(face, name) is not None:
            own[:] = getattr(face, name)
    return values


def _surest(found):
    return [max(faces, key=lambda face: face.confidence, default=None) for faces in found]


class _Posed(NamedTuple):
    path: Path
    person: int
    yaw: int
    pitch: int


def _pointing04(folder):
    """A name ends in the person, two numberings, the tilt, and the pan towards the left."""
    for path in sorted(folder.glob("*.jpg")):
        person, tilt, pan = re.search(r"(\d\d)\d{3}([+-]\d+)([+-]\d+)$", path.stem).groups()
        yield _Posed(path, int(person), -int(pan), int(tilt))


def _angles(contender, pictures):
    found = map(contender.finder(), (read_pixels(each.path) for each in pictures))
    faces = _surest(found)
    return np.c_[_values(faces, "yaw", 1), _values(faces, "pitch", 1)]


def head_pose(arguments):
    if not arguments.pool:
        print("\nHead pose is left out: it needs Pointing'04, in --pool.")
        return
    everyone = list(_pointing04(arguments.pool / "pointing04"))
    unseen = [p for p in everyone if p.person in _UNSEEN_PEOPLE and abs(p.pitch) <= _MOST_TILT]
    unseen, contenders = unseen[:: arguments.every], _contenders(arguments)
    truth = np.array([(each.yaw, each.pitch) for each in unseen])
    errors = {name: _angles(contender, unseen) - truth for name, contender in contenders.items()}
    if MESH in errors:  # A mesh does not say which way is ahead, so the other people show it.
        ahead = [p for p in everyone if p.person not in _UNSEEN_PEOPLE and p.yaw == p.pitch == 0]
        errors[MESH] -= np.nanmean(_angles(contenders[MESH], ahead), 0)
    answered = {name: ~np.isnan(own[:, 0]) for name, own in errors.items()}
    by_all = np.all(list(answered.values()), 0)
    columns = "Answered", "Mean error: yaw / pitch", "On those that all answer"
    table(f"Pointing'04, {len(unseen)} pictures", *columns)
    for name, own in errors.items():
        cells = (
            "{:.1f}° / {:.1f}°".format(*abs(own[part]).mean(0)) if part.any() else ""
            for part in (answered[name], by_all)
        )
        row(name, percent(answered[name].mean()), *cells)


def _blinks(openness):
    """(blinks, 2) first and last frames of the runs with both eyes under half their median."""
    shut = (openness < np.nanmedian(openness, 0) / 2).all(1)
    return np.flatnonzero(np.diff(shut, prepend=False, append=False)).reshape(-1, 2) - (0, 1)


def blinks(arguments):
    finders = {name: each.finder() for name, each in _contenders(arguments, video=True).items()}
    found = {name: [] for name in finders}
    for frame in frames_of(arguments.data, "talking_face"):
        for name, find in finders.items():
            found[name].append(find(frame))
    openness = {name: _values(_surest(own), "eye_openness", 2) for name, own in found.items()}
    runs = {name: _blinks(own) for name, own in openness.items() if not np.isnan(own).all()}
    table("`talking_face`", "Blinks", "Share of Face Mesh's", "Others")
    for name in finders:
        cells = [len(runs[name]) if name in runs else "", "", ""]
        if name != MESH and {name, MESH} <= runs.keys():
            (first, last), (their_first, their_last) = runs[name].T[..., None], runs[MESH].T
            same = (first <= their_last + _SLACK) & (their_first <= last + _SLACK)
            cells[1:] = percent(same.any(0).mean()), (~same.any(1)).sum()
        row(name, *cells)


def _labelled_faces(found, labels):
    """For each picture, the face that was found on its first label, or None."""
    pairs = (
        match(eyes_of([face.points for face in faces]), own[:1, :2])
        for faces, own in zip(found, labels, strict=True)
    )
    return [faces[own[0][0]] if own else None for faces, own in zip(found, pairs, strict=True)]


def covers(arguments):
    bioid, contenders = read_bioid(arguments.data / "bioid"), _contenders(arguments)
    table("BioID: found; every point rightly under or over 0.5", *contenders)
    for title, (change, covered) in {
        "Uncovered": (lambda _, *unchanged: unchanged, [0, 0, 0, 0, 0]),
        "A bar over the eyes": (conditions.barred, [1, 1, 0, 0, 0]),
        "A mask": (conditions.masked, [0, 0, 1, 1, 1]),
    }.items():
        (arrays, eyes), cells = conditions.changed(change, bioid[:: arguments.every]), []
        for run in race(contenders, arrays, rounds=1).values():
            faces = _labelled_faces(run.faces, eyes)
            visibility = _values(faces, "visibility", 5)
            right = np.where(covered, visibility < 0.5, visibility > 0.5).all(1).mean()
            signs = "no sign" if np.isnan(visibility).all() else percent(right)
            cells.append(f"{percent(np.mean([face is not None for face in faces]))}; {signs}")
        row(title, *cells)


def error_by_visibility(arguments):
    bioid = read_bioid(arguments.data / "bioid")[:: arguments.every]
    aflw = read_faces_csv(arguments.data / "aflw" / "faces.csv", "val")[:: arguments.every]
    sets = {
        "BioID, a disc near one eye": conditions.changed(conditions.partly_covered, bioid),
        "`aflw` val": (list(map(rgb, aflw)), np.array([each.faces[:1, :2] for each in aflw])),
    }
    find, columns = peers.ours(arguments.model).finder(), []
    for arrays, labels in sets.values():
        faces, eyes = _labelled_faces(list(map(find, arrays)), labels), labels[:, 0]
        found = np.array([face.points[:2] if face else (np.nan,) * 2 for face in faces])
        errors = abs(found - eyes) / abs(eyes[:, 1:] - eyes[:, :1])
        visibility = _values(faces, "visibility", 5)[:, :2]
        known = ~np.isnan(visibility)
        bins = np.digitize(visibility[known], _VISIBILITIES[1:-1])
        columns.append([errors[known][bins == n] for n in range(len(_VISIBILITIES) - 1)])
    table("Visibility: a pupil's mean error, % of the eye distance; pupils", *sets)
    for (low, high), *bins in zip(pairwise(_VISIBILITIES), *columns, strict=True):
        cells = (f"{percent(each.mean())}; {len(each):,}" if len(each) else "" for each in bins)
        row(f"{low} to {high}", *cells)


PARTS = {"pose": head_pose, "blinks": blinks, "covers": covers, "visibility": error_by_visibility}

if __name__ == "__main__":
    harness.run_parts(harness.argument_parser(__doc__, PARTS), PARTS)
