"""Score the tracker on clips synthesised from the val splits. Its settings are chosen on these."""

import argparse
import cmath
from pathlib import Path

import cv2
import numpy as np

import facepyramid
from facepyramid.data.labels import read_backgrounds, read_faces_csv
from facepyramid.data.motion import Actor, render
from facepyramid.evaluation.clips import score_clip
from facepyramid.media.pictures import read_pixels
from facepyramid.pose import Pose

SIZE, FRAMES, CLIPS = 400 + 300j, 120, 40


def wandering(rng):
    """Swings across the frame while it rolls and zooms; may shake, jump, and enter late."""
    scale, first = rng.uniform(16, 45), rng.integers(30) * (rng.random() < 0.3)
    phases, rates = rng.uniform(0, 7, 4), rng.uniform(0.01, 0.05, 4)
    shake = rng.standard_normal(2 * FRAMES).view(complex) * scale * rng.choice([0, 0.02, 0.15])
    shake[rng.integers(FRAMES) :] += scale * rng.choice([0, 1.2])

    def pose(index):
        x, y, roll, zoom = np.sin(phases + rates * index)
        centre = SIZE / 2 + complex(0.42 * SIZE.real * x, 0.2 * SIZE.imag * y) + shake[index]
        return Pose(centre, cmath.rect(scale * 1.2**zoom, 0.6 * roll)) if index >= first else None

    return pose


def colour(path):
    return np.atleast_3d(read_pixels(path)) * np.ones(3, np.uint8)


def clips(data):
    rng = np.random.default_rng(0)
    sets = [read_faces_csv(data / name / "faces.csv", "val") for name in ("cuhk", "aflw")]
    backgrounds = read_backgrounds(data / "backgrounds", "val")
    for number in range(CLIPS):
        background = cv2.resize(colour(rng.choice(backgrounds).path), (400, 300))
        stills = [rng.choice(sets[rng.integers(2)]) for _ in range(1 + number % 3)]
        actors = [Actor(colour(s.path), tuple(s.faces[0, :2]), wandering(rng)) for s in stills]
        frames, truth = zip(*render(background, actors, FRAMES), strict=True)
        light, noise = rng.choice([1, 0.6, 0.25]), rng.normal(0, 3, (7, 300, 400, 1))
        yield (
            [
                (f * light + noise[n % 7]).clip(0, 255).astype(np.uint8)
                for n, f in enumerate(frames)
            ],
            truth,
        )


def report(model, material):
    tracker, scores = facepyramid.Tracker(model=model), []
    for frames, truth in material:
        tracker.reset()
        scores.append(score_clip([tracker.update(frame) for frame in frames], truth))
    errors = np.concatenate([each.frames.errors for each in scores])
    print(
        f"found {np.isfinite(errors).mean():.1%}, median d_eye {np.median(errors):.3f}, "
        f"unmatched faces {sum(each.frames.false_faces for each in scores)}, "
        f"id switches {sum(each.id_switches for each in scores)}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    report(arguments.model, clips(arguments.data))
