"""Score and time facepyramid beside its peers: one process, one core, the same RGB arrays.

The contenders take turns over a set, a hundred arrays at a time, so that a noisy moment hits them
alike. A time is the mean over the whole set, and the best of the rounds.
"""

import argparse
import itertools
import os
import time
from collections import defaultdict
from pathlib import Path

os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # before any library starts its threads

import cv2
import numpy as np

from experiments import plots
from experiments.benchmarks import conditions, peers
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_backgrounds, read_boxes, read_faces_csv
from facepyramid.evaluation.clips import holds
from facepyramid.evaluation.report import THRESHOLDS
from facepyramid.evaluation.stills import score
from facepyramid.media.video.reading import read_video

TURN = 100
FIGURE = Path(__file__).parents[2] / "docs" / "figures" / "benchmark.webp"
OURS, NEAR = "facepyramid", "facepyramid, near"


def race(contenders, arrays, rounds=2):
    """For each contender, the eyes that it found in each array, and its milliseconds an array."""
    found, times = {}, defaultdict(list)
    for _ in range(rounds):
        calls = {name: contender.start() for name, contender in contenders.items()}
        results, spent = defaultdict(list), defaultdict(float)
        for call in calls.values():
            call(np.zeros_like(arrays[0]))
        for first, (name, call) in itertools.product(range(0, len(arrays), TURN), calls.items()):
            start = time.perf_counter()
            results[name] += map(call, arrays[first : first + TURN])
            spent[name] += time.perf_counter() - start
        for name, contender in contenders.items():
            found[name] = list(map(contender.eyes, results[name], arrays))
            times[name].append(1000 * spent[name] / len(arrays))
    return {name: (found[name], min(times[name])) for name in contenders}


def rgb(labelled):
    return [np.atleast_3d(each.pixels()) * np.ones(3, np.uint8) for each in labelled]


def table(*header):
    print()
    row(*header)
    print("|---" * len(header) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def timed(results, name):
    """With how many times as long as facepyramid's it is."""
    milliseconds = results[name][1]
    return f"{milliseconds:.2f}" + f" ({milliseconds / results[OURS][1]:.1f}×)" * (name != OURS)


def test_sets(data, contenders, model):
    bioid, cmu = read_bioid(data / "bioid"), read_faces_csv(data / "cmu" / "faces.csv")
    on_bioid = race({NEAR: peers.ours(model, min_eye_distance=384 / 16)} | contenders, rgb(bioid))
    on_cmu = race(contenders | {"Face Mesh": peers.face_mesh(faces=100)}, rgb(cmu))
    table("", "BioID: 0.025", "0.05", "0.10", "0.25", "Extra", "ms", "`cmu`: found", "False", "ms")
    points = {}
    for name, (found, milliseconds) in on_bioid.items():
        result, others = score(found, [each.faces for each in bioid]), ["", "", ""]
        if name in on_cmu:
            on_groups = score(on_cmu[name][0], [each.faces for each in cmu])
            others = [
                f"{100 * on_groups.found:.1f}",
                on_groups.false_faces,
                f"{on_cmu[name][1]:.2f}",
            ]
        shares = (f"{100 * result.within(limit):.1f}" for limit in THRESHOLDS)
        row(name, *shares, result.false_faces, f"{milliseconds:.2f}", *others)
        points[name] = milliseconds, 100 * result.within(0.05)
    plots.accuracy_against_time(points, (OURS, NEAR), FIGURE)


def other_pictures(data, contenders):
    portraits = read_faces_csv(data / "cuhk" / "faces.csv", "val")[:144]
    tiles = np.array(
        [cv2.resize(each, (120, 120), None, 0, 0, cv2.INTER_AREA) for each in rgb(portraits)]
    )
    crowd = tiles.reshape(9, 16, 120, 120, 3).swapaxes(1, 2).reshape(1080, 1920, 3)
    group = cv2.imread(str(data / "formats" / "apollo11_crew.jpg"))[..., ::-1]
    sets = {
        "Three people in 24 megapixels": [cv2.resize(group, (6000, 4000))] * 5,
        "144 portraits in 1920×1080": [crowd] * 5,
        "`backgrounds` val, no face": rgb(read_backgrounds(data / "backgrounds", "val")),
    }
    contenders = {name: each for name, each in contenders.items() if name != "Face Mesh"}
    table("Milliseconds; faces a picture", *contenders)
    for title, arrays in sets.items():
        results = race(contenders, arrays).values()
        row(title, *(f"{ms:.2f}; {np.mean(list(map(len, found))):.3g}" for found, ms in results))


def hard_conditions(data, contenders, model):
    bioid = read_bioid(data / "bioid")
    contenders = {name: each for name, each in contenders.items() if name in (OURS, "YuNet-n")}
    table("BioID: found; within 0.25", *contenders)
    for title, change in {
        "Rolled by up to 45°": conditions.rolled(45),
        "Any roll, with `max_roll=180`": conditions.rolled(180),
        "Half in shadow": conditions.half_in_shadow,
        "20% brightness, with noise": conditions.dark,
        "Motion-blurred": conditions.motion_blurred,
        "Nose and mouth covered": conditions.masked,
    }.items():
        rng, labels = np.random.default_rng(0), (each.faces[0, :2] for each in bioid)
        arrays, eyes = zip(*map(change, itertools.repeat(rng), rgb(bioid), labels), strict=True)
        own = {OURS: peers.ours(model, max_roll=180)} if "max_roll" in title else {}
        results = race(contenders | own, arrays, rounds=1).values()
        scores = (score(found, np.array(eyes)[:, None]) for found, _ in results)
        row(title, *(f"{100 * s.found:.1f}; {100 * s.within(0.25):.1f}" for s in scores))


def video(data, detectors, model):
    def trackers(people=1):
        return {OURS: peers.ours(model, video=True), "Face Mesh": peers.face_mesh(people, True)}

    def frames_of(name):
        return [frame.rgb() for frame in read_video(next(data.glob(f"clips/{name}.[ma]*")))]

    contenders = detectors | trackers()
    table("Frames held", *contenders)
    for name in ("david", "faceocc2", "girl"):
        boxes, cells = read_boxes(data / "clips" / f"{name}.csv"), []
        for found, _ in race(contenders, frames_of(name), rounds=1).values():
            held = [any(holds(eyes, *box) for eyes in found[n]) for n, box in boxes.items()]
            cells.append(f"{100 * np.mean(held):.1f}")
        row(f"`{name}`", *cells)

    table("Milliseconds a frame", *trackers())
    for name, people in {"webcam": 1, "david": 1, "three_people": 3, "no_faces": 1}.items():
        results = race(trackers(people), frames_of(name))
        row(f"`{name}`", *(timed(results, each) for each in results))
    large = [cv2.resize(frame[38:263], (1920, 1080)) for frame in frames_of("webcam")[:300]]
    results = race(trackers(), large)
    row("`webcam`, enlarged to 1080p", *(timed(results, each) for each in results))

    table("Eyes' error, % of their distance", "Still", "Two frames after a jump")
    stills = read_bioid(data / "bioid")[::50]
    for name, tracker in trackers().items():
        pictures = zip(rgb(stills), (each.faces[0, :2] for each in stills), strict=True)
        row(name, *(f"{100 * each:.2f}" for each in conditions.steadiness(tracker, pictures)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    parser.add_argument("--yunet", type=Path, help="YuNet-n's ONNX file")
    parser.add_argument("--dlib", type=Path, help="dlib's 68-point predictor")
    parser.add_argument("--only", choices=("sets", "pictures", "conditions", "video"))
    arguments = parser.parse_args()
    data, model = arguments.data, arguments.model
    cv2.setNumThreads(1)
    contenders = {
        OURS: peers.ours(model),
        "BlazeFace, short range": peers.blazeface(),
        "BlazeFace, full range": peers.blazeface(full_range=True),
        "Face Mesh": peers.face_mesh(),
    }
    if arguments.yunet:
        contenders["YuNet-n"] = peers.yunet(arguments.yunet)
    if arguments.dlib:
        contenders["dlib"] = peers.dlib_hog(arguments.dlib)
    parts = {
        "sets": lambda: test_sets(data, contenders, model),
        "pictures": lambda: other_pictures(data, contenders),
        "conditions": lambda: hard_conditions(data, contenders, model),
        "video": lambda: video(data, contenders, model),
    }
    for name in [arguments.only] if arguments.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
