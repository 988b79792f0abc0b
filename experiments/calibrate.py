"""Fit a model's score on WIDER FACE's tuning pictures, and store it in the model's `model.json`.

    python -m experiments.calibrate MODEL POOL/wider

The score is the logit a * face_logit + b * log_sigma + c, for the likelihood and for a screen that
settles faces. After the fit, about p of the faces that are reported at a confidence of p are real.
"""

import argparse
import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from facepyramid import Options
from facepyramid.data.formats.wider import read_wider
from facepyramid.evaluation import boxes
from facepyramid.evaluation.subsets import listed
from facepyramid.inference.detection.faces import face_of
from facepyramid.inference.methods import open_method
from facepyramid.inference.methods.default import screen_settles
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.pictures import read_picture

_LEAST_CONFIDENCE = 0.02
# The value of `settled_logit` at which each calibration scores every face.
_SOLE_JUDGE = {"screen_calibration": -math.inf, "calibration": math.inf}
_BINS = 0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 1


def readings(model, pictures, iou):
    """For each detection, (score, log_sigma, 1) and whether it is a face. Those that overlap
    a label by less than `iou` are not; nor is a second one on the same label."""
    method = open_method(Options(model=model, min_confidence=_LEAST_CONFIDENCE))
    features, real = [], []
    for labelled in pictures:
        picture = read_picture(labelled.path)
        found = sorted(method.find([picture]), key=lambda each: -each.logit)
        size = picture.width, picture.height
        faces = [face_of(each, model.detection.oval, size) for each in found]
        matches, taken = boxes.Matches.of(boxes.Detections.of(faces), labelled.boxes), set()
        for each, label, overlap in zip(found, matches.nearest, matches.overlaps, strict=True):
            features.append((each.logit, np.log(each.sigma), 1))
            real.append(overlap >= iou and label not in taken)
            taken |= {label} if real[-1] else set()
    return np.array(features), np.array(real)


def refitted(model, name, pictures, iou):
    """The model, with the calibration of that name fitted to the faces that it alone scores."""
    alone = replace(model.detection, settled_logit=_SOLE_JUDGE[name])
    features, real = readings(replace(model, detection=alone), pictures, iou)
    gain, *offsets = logistic_regression(features, real)
    calibration = gain * np.array(getattr(alone, name)) + (0, *offsets)
    calibration = tuple(calibration.round(3).tolist())
    print(f"{name} = {calibration}, from {len(real):,} detections")
    return replace(model, detection=replace(model.detection, **{name: calibration}))


def logistic_regression(features, real):
    """By Newton's method, with a ridge that keeps it finite when the classes are separable."""
    weights, ridge = np.zeros(features.shape[1]), 0.01 * np.eye(features.shape[1])
    for _ in range(25):
        p = sigmoid(features @ weights)
        curvature = features.T @ (features * (p * (1 - p))[:, None]) + ridge
        weights += np.linalg.solve(curvature, features.T @ (real - p) - ridge @ weights)
    return weights


def sigmoid(logits):
    return 0.5 + 0.5 * np.tanh(logits / 2)


def print_reliability(confidences, real, pictures):
    print("| Confidence | Faces | Mean | Real | Wrong per 100 pictures, from here up |")
    print("|---|---|---|---|---|")
    for low, high in pairwise(_BINS):
        if (within := (confidences > low) & (confidences <= high)).any():
            wrong = 100 * (~real[confidences > low]).sum() / pictures
            shares = f"{confidences[within].mean():.3f} | {real[within].mean():.3f}"
            print(f"| {low} to {high} | {within.sum()} | {shares} | {wrong:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a folder that `facepyramid export` wrote")
    parser.add_argument("wider", type=Path, help="WIDER FACE's folder, with tuning.txt")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth picture")
    parser.add_argument(
        "--iou", type=float, default=0.4, help="the overlap with a label that makes a face real"
    )
    parser.add_argument(
        "--rounds",
        type=int,
        default=2,
        help="the score decides which faces are read again and kept",
    )
    parser.add_argument("--dry-run", action="store_true", help="leave model.json as it is")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    model = Model.open(arguments.model)
    pictures = listed(read_wider(arguments.wider), arguments.wider / "tuning.txt")
    pictures = pictures[:: arguments.every]
    for _ in range(arguments.rounds):
        for name in _SOLE_JUDGE if screen_settles(model) else ["calibration"]:
            model = refitted(model, name, pictures, arguments.iou)
    if not arguments.dry_run:
        model.write_manifest()
    features, real = readings(model, pictures, arguments.iou)
    print_reliability(sigmoid(features[:, 0]), real, len(pictures))


if __name__ == "__main__":
    main()
