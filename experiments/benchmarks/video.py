"""Frames held, ids, time and steadiness in video, beside the peers."""

import itertools

import cv2
import numpy as np

from experiments.benchmarks import conditions, harness, mediapipe_peers, peers
from experiments.benchmarks.harness import OURS, frames_of, percent, race, rgb, row, table, timed
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_boxes
from facepyramid.evaluation.clips import score_boxes

LABELLED = "david", "faceocc2", "girl", "jumping"
_PEOPLE = {"webcam": 1, "david": 1, "three_people": 3, "no_faces": 1}
_FRAMES_AT_1080P = 300


def _trackers(arguments, people=1):
    mesh = mediapipe_peers.mesh_entry(arguments, people, video=True)
    return {OURS: peers.ours(arguments.model, video=True)} | mesh


def held(arguments):
    contenders = _trackers(arguments) | mediapipe_peers.detectors(arguments, people=0)
    contenders |= peers.detectors(arguments, cached=True)
    table("Frames held", *contenders, "facepyramid's ids for the labelled person")
    for clip in LABELLED:
        boxes = read_boxes(arguments.data / "clips" / f"{clip}.csv")
        runs = race(contenders, list(frames_of(arguments.data, clip)), rounds=1)
        scores = {name: score_boxes(run.faces, boxes) for name, run in runs.items()}
        row(f"`{clip}`", *(percent(each.held) for each in scores.values()), scores[OURS].ids)


def times(arguments):
    table("Milliseconds a frame", *_trackers(arguments))
    for clip, people in _PEOPLE.items():
        runs = race(_trackers(arguments, people), list(frames_of(arguments.data, clip)))
        row(f"`{clip}`", *(timed(runs, name) for name in runs))
    first = itertools.islice(frames_of(arguments.data, "webcam"), _FRAMES_AT_1080P)
    runs = race(_trackers(arguments), [cv2.resize(each[38:263], (1920, 1080)) for each in first])
    row("`webcam`, enlarged to 1080p", *(timed(runs, name) for name in runs))
    slowest = (np.sort(run.times)[-_FRAMES_AT_1080P // 100 :] for run in runs.values())
    row("the slowest 1% of those frames", *(f"{each.mean():.2f}" for each in slowest))


def steadiness(arguments):
    table("Eyes' error, % of their distance", "Still", "Two frames after a jump")
    stills = read_bioid(arguments.data / "bioid")[:: 50 * arguments.every]
    for name, tracker in _trackers(arguments).items():
        pictures = ((rgb(each), each.faces[0, :2]) for each in stills)
        row(name, *(f"{100 * each:.2f}" for each in conditions.steadiness(tracker, pictures)))


PARTS = {"held": held, "time": times, "steadiness": steadiness}

if __name__ == "__main__":
    harness.run_parts(harness.argument_parser(__doc__, PARTS), PARTS)
