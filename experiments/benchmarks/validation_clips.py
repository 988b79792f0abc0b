"""Score the tracker on clips synthesised from the val splits. Its settings are chosen on these."""

import argparse
from pathlib import Path

import numpy as np

import facepyramid
from experiments.synthetic_clips import HARD, clips, hindered_clips
from facepyramid.data.formats.labels import read_faces_csv
from facepyramid.evaluation.clips import score_clip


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


def report_hindered(model, material):
    tracker, held, visible, ids = facepyramid.Tracker(model=model), [], [], []
    for frames, poses, shares in material:
        tracker.reset()
        own = [
            [face.id for face in tracker.update(frame) if abs(face.pose.centre - pose.centre) < 30]
            for frame, pose in zip(frames, poses, strict=True)
        ]
        held += map(bool, own)
        visible += list(shares)
        ids.append(len({id for each in own for id in each}))
    held, visible = np.array(held), np.array(visible)
    print(
        f"turned or covered: held {held[visible > 0.3].mean():.1%} while 30% shows, "
        f"reported {held[visible == 0].mean():.1%} while nothing does, "
        f"id switches {np.maximum(np.array(ids) - 1, 0).sum()}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    sets = [read_faces_csv(arguments.data / name / "faces.csv", "val") for name in ("cuhk", "aflw")]
    report(arguments.model, clips(arguments.data, sets, HARD, 40))
    report_hindered(arguments.model, hindered_clips(arguments.data, sets, 60))
