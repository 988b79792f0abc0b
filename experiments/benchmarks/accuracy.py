"""Score a model on the val splits or, with --test, on BioID, cmu and the clips."""

import argparse
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

import facepyramid
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_backgrounds, read_boxes, read_faces_csv
from facepyramid.evaluation.clips import score_boxes
from facepyramid.evaluation.report import THRESHOLDS, Report
from facepyramid.evaluation.stills import eyes_of, match


def stills(sets, model):
    print("| Set | Faces | d_eye ≤ 0.025 | 0.05 | 0.10 | 0.25 | Found | Unmatched |")
    print("|---" * 8 + "|")
    for name, (pictures, options) in sets.items():
        result = Report.of(facepyramid.Detector(model=model, **options), pictures).score()
        shares = [
            f"{100 * result.within(t):.1f}" if len(result.errors) else ""
            for t in (*THRESHOLDS, 0.5)
        ]
        print(f"| {name} | {len(result.errors)} | {' | '.join(shares)} | {result.false_faces} |")


def by_confidence(pictures, model):
    """For fully labelled pictures."""
    detector, finds = facepyramid.Detector(model=model, min_confidence=0.5), []
    for picture, faces in Report.of(detector, pictures).results:
        pairs = match(eyes_of([face.points for face in faces]), picture.faces[:, :2])
        errors = {n: error for n, _, error in pairs}
        finds += [(face.confidence, errors.get(n, np.inf)) for n, face in enumerate(faces)]
    confidences, errors = np.array(finds).T
    print("\n| Confidence | Faces | False | Median d_eye of the others |\n" + "|---" * 4 + "|")
    for low, high in pairwise((0.5, 0.8, 0.95, 0.999, 1)):
        own = errors[(low < confidences) & (confidences <= high)]
        false = np.isinf(own)
        print(f"| {low} to {high} | {len(own)} | {false.sum()} | {np.median(own[~false]):.3f} |")


def clips(folder, model):
    print("\n| Clip | Frames | Held | Ids | Frames by number of faces |\n" + "|---" * 5 + "|")
    for path in sorted(folder.iterdir()):
        if path.suffix == ".csv":
            continue
        frames = [frame.faces for frame in facepyramid.track(path, model=model)]
        held = ""
        if (labels := path.with_suffix(".csv")).exists():
            held = f"{100 * score_boxes(frames, read_boxes(labels)).held:.1f}"
        ids = {face.id for faces in frames for face in faces}
        counts = ", ".join(f"{n}: {c}" for n, c in sorted(Counter(map(len, frames)).items()))
        print(f"| `{path.stem}` | {len(frames)} | {held} | {len(ids)} | {counts} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--test", action="store_true")
    arguments = parser.parse_args()
    data = arguments.data
    if arguments.test:
        bioid = read_bioid(data / "bioid")
        sets = {
            "BioID": (bioid, {}),
            "BioID, near": (bioid, {"min_eye_distance": 24}),
            "`cmu`": (read_faces_csv(data / "cmu" / "faces.csv"), {}),
        }
        stills(sets, arguments.model)
        by_confidence(sets["`cmu`"][0], arguments.model)
        clips(data / "clips", arguments.model)
    else:
        names = ("cuhk", "aflw", "caltech")
        sets = {f"`{n}`": (read_faces_csv(data / n / "faces.csv", "val"), {}) for n in names}
        sets["`backgrounds`"] = read_backgrounds(data / "backgrounds", "val"), {}
        stills(sets, arguments.model)


if __name__ == "__main__":
    main()
