"""Eyes and time on BioID, `cmu` and other still pictures, beside the peers."""

import cv2
import numpy as np

from experiments.benchmarks import conditions, harness, mediapipe_peers, peers
from experiments.benchmarks.harness import OURS, percent, race, rgb, row, table
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_backgrounds, read_faces_csv
from facepyramid.evaluation.report import THRESHOLDS
from facepyramid.evaluation.stills import score

NEAR = "facepyramid, near"


def _contenders(arguments, people):
    """Face Mesh looks for that many `people`; with 0, it is left out."""
    others = mediapipe_peers.detectors(arguments, people) | peers.detectors(arguments)
    return {OURS: peers.ours(arguments.model)} | others


def _bioid(arguments):
    return read_bioid(arguments.data / "bioid")[:: arguments.every]


def test_sets(arguments):
    bioid, cmu = _bioid(arguments), read_faces_csv(arguments.data / "cmu" / "faces.csv")
    near = {NEAR: peers.ours(arguments.model, min_eye_distance=384 / 16)}
    on_bioid = race(near | _contenders(arguments, 1), list(map(rgb, bioid)))
    on_cmu = race(_contenders(arguments, 100), list(map(rgb, cmu)))
    table("", "BioID: 0.025", "0.05", "0.10", "0.25", "Extra", "ms", "`cmu`: found", "False", "ms")
    points = {}
    for name, run in on_bioid.items():
        result, others = score(run.points, [each.faces for each in bioid]), ["", "", ""]
        if name in on_cmu:
            groups = score(on_cmu[name].points, [each.faces for each in cmu])
            others = percent(groups.found), groups.false_faces, f"{on_cmu[name].milliseconds:.2f}"
        shares = (percent(result.within(limit)) for limit in THRESHOLDS)
        row(name, *shares, result.false_faces, f"{run.milliseconds:.2f}", *others)
        points[name] = run.milliseconds, 100 * result.within(0.05)
    if arguments.figures:
        from experiments import plots

        plots.accuracy_against_time(points, (OURS, NEAR), arguments.figures / "benchmark.webp")


def other_pictures(arguments):
    data, contenders = arguments.data, _contenders(arguments, 0)
    group = cv2.imread(str(data / "formats" / "apollo11_crew.jpg"))[..., ::-1]
    backgrounds = read_backgrounds(data / "backgrounds", "val")[:: arguments.every]
    sets = {
        "Three people in 24 megapixels": [cv2.resize(group, (6000, 4000))] * 5,
        "144 portraits in 1920×1080": [conditions.crowd_of_portraits(data)] * 5,
        "`backgrounds` val, no face": list(map(rgb, backgrounds)),
    }
    table("Milliseconds; faces a picture", *contenders)
    for title, arrays in sets.items():
        runs = race(contenders, arrays).values()
        row(title, *(f"{r.milliseconds:.2f}; {np.mean(list(map(len, r.faces))):.3g}" for r in runs))


def hard_conditions(arguments):
    bioid, others = _bioid(arguments), peers.detectors(arguments, cached=True)
    table("BioID: found; within 0.25", OURS, *others)
    for title, change in {
        "Rolled by up to 45°": conditions.rolled(45),
        "Any roll, with `max_roll=180`": conditions.rolled(180),
        "Half in shadow": conditions.half_in_shadow,
        "20% brightness, with noise": conditions.dark,
        "Motion-blurred": conditions.motion_blurred,
        "Nose and mouth covered": conditions.masked,
    }.items():
        arrays, eyes = conditions.changed(change, bioid)
        ours = peers.ours(arguments.model, **({"max_roll": 180} if "max_roll" in title else {}))
        runs = race({OURS: ours} | others, arrays, rounds=1).values()
        scores = (score(run.points, eyes) for run in runs)
        row(title, *(f"{percent(s.found)}; {percent(s.within(0.25))}" for s in scores))


PARTS = {"sets": test_sets, "sizes": other_pictures, "conditions": hard_conditions}

if __name__ == "__main__":
    harness.run_parts(harness.argument_parser(__doc__, PARTS), PARTS)
