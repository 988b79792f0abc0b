"""Fit a model's tracking settings by coordinate descent, and store them in its `model.json`.

    python -m experiments.fit_tracker MODEL DATA POOL/wider

It uses the labelled clips, two unlabelled ones whose number of people is known, a camera that
moves over WIDER FACE's tuning crowds, and val portraits that wander, turn, are covered and replace
one another. The settings that trade time for accuracy are left as they are. So are `gate` and
`same_person`: fitted on so few clips, they lose the ids of faces that cross.
"""

import argparse
import itertools
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from experiments import synthetic_clips
from experiments.benchmarks.crowd_clips import crowd_clips
from experiments.benchmarks.video import LABELLED
from facepyramid import Tracker
from facepyramid.data.formats.labels import read_boxes, read_faces_csv
from facepyramid.evaluation.clips import holds, score_boxes, score_clip
from facepyramid.evaluation.tracking import TrackingScore, score_tracks
from facepyramid.inference.runtime.model import Model
from facepyramid.media.video.reading import read_video

# The first step of each setting: a factor, or for a logit a difference.
FACTORS = {"diffusion": 1.6, "acceleration": 2, "turning": 1.6, "memory": 1.6, "leeway": 2}
FACTORS |= {"adaptation": 2, "template_seconds": 2}
DIFFERENCES = {"log_threshold": 1.0, "birth_logit": 1.0}
# What each measure is worth, in frames held.
WORTH = {"held": 1, "HOTA": 1, "IDF1": 0.5, "found": 0.3, "false": -2, "inherited": -0.2}
WORTH |= {"extra ids": -0.004}
_LEAST_GAIN = 0.001  # A smaller one is chance.
_CROWDED = "girl"  # Its other faces are real.
_UNLABELLED, _UNLABELLED_FRAMES = {"no_faces": 0, "three_people": 3}, 300


class Material:
    def __init__(self, data, wider, crowds):
        def frames(name, count=None):
            video = read_video(next(data.glob(f"clips/{name}.[ma]*")))
            return [(frame.rgb(), frame.time) for frame in itertools.islice(video, count)]

        self.labelled = {
            name: (frames(name), read_boxes(data / "clips" / f"{name}.csv")) for name in LABELLED
        }
        self.unlabelled = [(frames(name, _UNLABELLED_FRAMES), n) for name, n in _UNLABELLED.items()]
        self.crowds = list(crowd_clips(wider, crowds, for_tuning=True))
        sets = [read_faces_csv(data / name / "faces.csv", "val") for name in ("cuhk", "aflw")]
        self.wandering = list(synthetic_clips.clips(data, sets, synthetic_clips.HARD, 6))
        self.hindered = list(synthetic_clips.hindered_clips(data, sets, 10))
        self.replaced = list(synthetic_clips.replaced_clips(data, sets, 24))


def tracked(model, frames, times=None):
    tracker = Tracker(model=model)
    return [
        tracker.update(*each) for each in zip(frames, times or itertools.repeat(None), strict=False)
    ]


def measures(model, material):
    """Those of `WORTH`, and others that are only shown."""
    shown, held, extra_ids, false, frames, predicted = {}, [], 0, 0, 0, []
    for name, (clip, boxes) in material.labelled.items():
        found = tracked(model, *zip(*clip, strict=True))
        score = score_boxes(found, boxes)
        shown[name] = f"{score.held:.1%} under {score.ids}"
        held.append(score.held)
        extra_ids += max(score.ids - 1, 0)
        if name != _CROWDED:
            false, frames = false + score.other_faces, frames + len(boxes)
            guesses = [
                (face, box) for n, box in boxes.items() for face in found[n] if face.predicted
            ]
            predicted += [(face.confidence, holds(face.points, *box)) for face, box in guesses]
    for clip, people in material.unlabelled:
        found = tracked(model, *zip(*clip, strict=True))
        false, frames = (
            false + sum(max(len(each) - people, 0) for each in found),
            frames + len(clip),
        )
        extra_ids += max(len({face.id for faces in found for face in faces}) - people, 0)
    for clip, poses, shares in material.hindered:
        found = tracked(model, clip)
        for faces, pose, share in zip(found, poses, shares, strict=True):
            right = [
                share > 0 and abs(face.pose.centre - pose.centre) < pose.scale for face in faces
            ]
            false, frames = false + right.count(False), frames + 1
            predicted += [
                (f.confidence, r) for f, r in zip(faces, right, strict=True) if f.predicted
            ]
    wandering = [score_clip(tracked(model, clip), truth) for clip, truth in material.wandering]
    crowds = TrackingScore.total(
        score_tracks(tracked(model, clip.frames, clip.seconds), clip.truth)
        for clip in material.crowds
    )
    ends = ([{face.id for face in faces} for faces in tracked(model, c)] for c in material.replaced)
    if predicted:
        shown["predicted"] = "{:.2f} sure, {:.2f} right".format(*np.mean(predicted, 0))
    return shown | {
        "held": np.mean(held),
        "HOTA": crowds.hota,
        "IDF1": crowds.idf1,
        "found": np.mean([each.frames.found for each in wandering]),
        "false": false / frames,
        "inherited": np.mean([bool(ids[0] & ids[-1]) for ids in ends]),
        "extra ids": extra_ids + sum(each.id_switches for each in wandering),
    }


def moved(settings, key, steps):
    value = getattr(settings, key)
    value = value * FACTORS[key] ** steps if key in FACTORS else value + DIFFERENCES[key] * steps
    return replace(settings, **{key: round(value, 3)})


def fitted(model, material, rounds):
    def merit(settings, note):
        found = measures(replace(model, tracking=settings), material)
        total = sum(worth * found[name] for name, worth in WORTH.items())
        cells = (f"{k} {v:.3f}" if isinstance(v, float) else f"{k} {v}" for k, v in found.items())
        print(f"{total:.4f} {note}: {', '.join(cells)}", flush=True)
        return total

    settings, best = model.tracking, merit(model.tracking, "at first")
    for halvings, key in itertools.product(range(rounds), FACTORS | DIFFERENCES):
        for steps in (0.5**halvings, -(0.5**halvings)):
            start = settings
            while True:
                trial = moved(settings, key, steps)
                if (value := merit(trial, f"{key}={getattr(trial, key)}")) < best + _LEAST_GAIN:
                    break
                settings, best = trial, value
            if settings is not start:
                break
    return settings


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a folder that `facepyramid export` wrote")
    parser.add_argument("data", type=Path)
    parser.add_argument("wider", type=Path, help="WIDER FACE's folder, with tuning.txt")
    parser.add_argument("--crowds", type=int, default=3, help="clips of them; each takes 300 MB")
    parser.add_argument("--rounds", type=int, default=1, help="each has half the last one's steps")
    parser.add_argument("--dry-run", action="store_true", help="leave model.json as it is")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    model = Model.open(arguments.model)
    material = Material(arguments.data, arguments.wider, arguments.crowds)
    print(settings := fitted(model, material, arguments.rounds))
    if not arguments.dry_run:
        replace(model, tracking=settings).write_manifest()


if __name__ == "__main__":
    main()
