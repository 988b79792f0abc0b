"""Fig. 2 of Park's paper as tables, for docs/park.md: each method on real and synthetic clips."""

import argparse
import time
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import torch

import facepyramid
from experiments.synthetic_clips import NEAR_FRONTAL, clips
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_boxes
from facepyramid.evaluation.clips import score_boxes, score_clip
from facepyramid.fpga.literal import LiteralFaceList
from facepyramid.media.video.reading import read_video
from facepyramid.pose import MEAN_FACE, Pose
from facepyramid.training.resuming import trained_network

MODELS = "liu", "verma", "park"
SYNTHETIC_CLIPS = 12
LITERAL_SIGMA = 0.2  # of eq. 7, for which the paper gives no value


class LiteralTracker:
    """Section 2.6 on a run's Gaussians, with the faces in the form that the scores take."""

    def __init__(self, run):
        self._list = LiteralFaceList(trained_network("gaussians", run), LITERAL_SIGMA)
        self._liu = facepyramid.Detector(model="liu")

    def update(self, frame, time=None):
        grey = torch.tensor(frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
        listed = self._list.update(grey.float(), partial(self._scan, frame))
        return [
            SimpleNamespace(id=id, points=list(map(Pose.of(*face.pose.tolist()).place, MEAN_FACE)))
            for id, face in listed.items()
        ]

    def _scan(self, frame):
        return torch.tensor([Pose.fit(*face.points[:2]).parameters for face in self._liu(frame)])


def timed(model, frames, times=None):
    """Each frame's faces, and the milliseconds a frame."""
    is_run = Path(model, "last.ckpt").exists()
    tracker = LiteralTracker(model) if is_run else facepyramid.Tracker(model=model)
    start = time.perf_counter()
    found = list(map(tracker.update, frames, times or [None] * len(frames)))
    return found, 1000 * (time.perf_counter() - start) / len(frames)


def labelled_row(found, boxes):
    result = score_boxes(found, boxes)
    return f"{result.held:.1%} | {result.other_faces} | {result.id_switches}"


def labelled(folder, models):
    print("| Clip | Model | Held | Other faces | Id switches | ms a frame |\n" + "|---" * 6 + "|")
    for labels in sorted(folder.glob("*.csv")):
        (path,) = set(folder.glob(f"{labels.stem}.*")) - {labels}
        boxes = read_boxes(labels)
        frames, times = zip(*((f.grey().copy(), f.time) for f in read_video(path)), strict=True)
        for model in models:
            found, milliseconds = timed(model, frames, times)
            print(
                f"| `{path.stem}` | `{model}` | {labelled_row(found, boxes)} | {milliseconds:.1f} |"
            )
            if model in ("park", "default"):
                judged = [
                    f.faces for f in facepyramid.track(path, model=model, whole_sequence=True)
                ]
                print(f"| `{path.stem}` | `{model}`, whole | {labelled_row(judged, boxes)} | |")


def synthetic(data, models):
    stills = [read_bioid(data / "bioid", "test")]
    scores, times = {model: [] for model in models}, {model: [] for model in models}
    for frames, truth in clips(data, stills, NEAR_FRONTAL, SYNTHETIC_CLIPS):
        for model in models:
            found, milliseconds = timed(model, frames)
            scores[model].append(score_clip(found, truth))
            times[model].append(milliseconds)
    errors = {m: np.concatenate([each.frames.errors for each in scores[m]]) for m in models}
    found_by_all = np.isfinite(list(errors.values())).all(0)
    print(f"\n{len(found_by_all)} faces, of which every model finds {found_by_all.sum()}\n")
    print("| Model | Found | False faces | Median d_eye | Id switches | ms a frame |")
    print("|---" * 6 + "|")
    for model in models:
        print(
            f"| `{model}` | {np.isfinite(errors[model]).mean():.1%} "
            f"| {sum(each.frames.false_faces for each in scores[model])} "
            f"| {np.median(errors[model][found_by_all]):.3f} "
            f"| {sum(each.id_switches for each in scores[model])} | {np.mean(times[model]):.1f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--models",
        nargs="+",
        default=MODELS,
        help="a run's folder is tracked by section 2.6 as it is written",
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    labelled(arguments.data / "clips", arguments.models)
    synthetic(arguments.data, arguments.models)
