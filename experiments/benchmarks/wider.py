"""Faces in the wild: WIDER FACE's val pictures, beside YuNet and SCRFD if their files are given.

It needs no MediaPipe. Without --pool, it takes the pictures in DATA/wider.
"""

import functools
from itertools import pairwise

import numpy as np

from experiments.benchmarks import conditions, demographics, harness, peers
from experiments.benchmarks.harness import OURS, percent, race, rgb, row, table
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_faces_csv
from facepyramid.data.formats.wider import LEVELS, read_wider
from facepyramid.evaluation import boxes, stills
from facepyramid.evaluation.boxes import LOW_CONFIDENCE, Detections, Matches
from facepyramid.evaluation.subsets import listed

SMALL_EYES = 5
SMALL, FULL = f"facepyramid, `min_eye_distance={SMALL_EYES}`", "YuNet-n, full size"
_TIMED = 100  # pictures
_ITERATIONS, _SMALL_SIDE = (1, 2, 3, 5, 10), 40
_CONFIDENCES = (LOW_CONFIDENCE, *np.linspace(0.1, 1, 10))


def _folder(arguments):
    return (arguments.pool or arguments.data) / "wider"


def _pictures(arguments):
    pictures = _read(_folder(arguments))
    if arguments.tuning:
        pictures = listed(pictures, _folder(arguments) / "tuning.txt")
    return pictures[:: arguments.every]


_read = functools.cache(read_wider)


def _matches(contenders, pictures):
    """For each contender, how its detections lie on each picture's labels."""
    finders = {name: contender.finder() for name, contender in contenders.items()}
    matches = {name: [] for name in contenders}
    for picture in pictures:
        pixels = rgb(picture)
        for name, find in finders.items():
            matches[name].append(Matches.of(Detections.of(find(pixels)), picture.boxes))
    return matches


def _precisions(matches, pictures):
    levels = ([each.levels[level] for each in pictures] for level in LEVELS)
    return [percent(boxes.average_precision(matches, counted)) for counted in levels]


def _at_default_reach(arguments, low, cached):
    ours = peers.ours(arguments.model, **({"min_confidence": LOW_CONFIDENCE} if low else {}))
    return {OURS: ours} | peers.detectors(arguments, low, cached)


def _for_small_faces(arguments, low, cached):
    options = {"min_confidence": LOW_CONFIDENCE} if low else {}
    contenders = {SMALL: peers.ours(arguments.model, min_eye_distance=SMALL_EYES, **options)}
    if arguments.yunet:
        score = LOW_CONFIDENCE if low else peers.YUNET_SCORE
        cache = arguments.cache if cached else None
        contenders[FULL] = peers.yunet_at_full_size(arguments.yunet, score=score, cache=cache)
    return contenders


def _precision_table(contenders, pictures):
    matches = _matches(contenders, pictures)
    table(f"AP on {len(pictures):,} pictures", *(level.capitalize() for level in LEVELS))
    for name, own in matches.items():
        row(name, *_precisions(own, pictures))
    return matches


def precision(arguments):
    contenders = _at_default_reach(arguments, low=True, cached=True)
    _calibration(_precision_table(contenders, _pictures(arguments)), arguments.figures)


def small_faces(arguments):
    _precision_table(_for_small_faces(arguments, low=True, cached=True), _pictures(arguments))


def _calibration(matches, figures):
    curves = {}
    for name, own in matches.items():
        scores = np.concatenate([each.scores for each in own])
        real = ~np.concatenate([each.false for each in own])
        bins = np.digitize(scores, _CONFIDENCES[1:-1])
        counts = np.bincount(bins, minlength=len(_CONFIDENCES) - 1)
        with np.errstate(invalid="ignore"):
            means = [np.bincount(bins, each, len(counts)) / counts for each in (scores, real)]
        curves[name] = (*means, counts)
    table("Confidence: mean; real; faces", *curves)
    for n, (low, high) in enumerate(pairwise(_CONFIDENCES)):
        cells = (
            f"{percent(mean[n])}; {percent(real[n])}; {counts[n]:,}" if counts[n] else ""
            for mean, real, counts in curves.values()
        )
        row(f"{low:g} to {high:g}", *cells)
    if figures:
        from experiments import plots

        shown = {name: curve[:2] for name, curve in curves.items()}
        plots.calibration(shown, OURS, figures / "calibration.webp")


def found(arguments):
    pictures = _pictures(arguments)
    matches = _matches(_at_default_reach(arguments, low=False, cached=True), pictures)
    medium = [each.levels["medium"] for each in pictures]
    turned, covered = (
        [each.levels["medium"] & (each.attributes[name] > 0) for each in pictures]
        for name in ("pose", "occlusion")
    )
    columns = "Medium faces found", "Turned", "Covered", "False per 100 pictures", "Median IoU"
    table("Default settings", *columns)
    for name, own in matches.items():
        shares = (percent(boxes.recall(own, each).found) for each in (medium, turned, covered))
        false = 100 * boxes.false_faces(own) / len(pictures)
        row(name, *shares, f"{false:.0f}", f"{boxes.recall(own, medium).median_iou:.2f}")
    demographics.print_recall(_folder(arguments) / "demographics_val.csv", pictures, matches)


def times(arguments):
    pictures = _pictures(arguments)
    spread = np.unique(np.linspace(0, len(pictures) - 1, _TIMED // arguments.every).astype(int))
    arrays = [rgb(pictures[n]) for n in spread]
    table(f"Milliseconds, on {len(arrays)} pictures", "Default threshold", f"At {LOW_CONFIDENCE}")
    for group in (_at_default_reach, _for_small_faces):
        races = [race(group(arguments, low, cached=False), arrays) for low in (False, True)]
        for name in races[0]:
            row(name, *(harness.timed(runs, name, ours=next(iter(runs))) for runs in races))


def iterations(arguments):
    """Always on the tuning pictures. A picture takes about a second of one core."""
    pictures = listed(_read(_folder(arguments)), _folder(arguments) / "tuning.txt")
    pictures = pictures[:: arguments.every]
    kinds = [_kinds(each) for each in pictures]
    counted = {name: [each[name] for each in kinds] for name in kinds[0]}
    usual, low = (
        {T: peers.ours(arguments.model, iterations=T, **options) for T in _ITERATIONS}
        for options in ({}, {"min_confidence": LOW_CONFIDENCE})
    )
    runs, candidates = race(usual, list(map(rgb, pictures)), rounds=1), _matches(low, pictures)
    headings = (f"{name} ({sum(map(np.sum, own)):,})" for name, own in counted.items())
    precisions = (f"AP {level}" for level in LEVELS)
    table(f"T, on {len(pictures)} pictures", *precisions, *headings, "False per 100 pictures", "ms")
    for T, run in runs.items():
        pairs = zip(run.faces, pictures, strict=True)
        matches = [Matches.of(Detections.of(faces), each.boxes) for faces, each in pairs]
        shares = (percent(boxes.recall(matches, own).found) for own in counted.values())
        false = f"{100 * boxes.false_faces(matches) / len(pictures):.0f}"
        row(T, *_precisions(candidates[T], pictures), *shares, false, f"{run.milliseconds:.1f}")


def _kinds(picture):
    """Of the medium faces, by WIDER's own flags and by size."""
    flags = {
        "Turned": "pose",
        "Covered": "occlusion",
        "Blurred": "blur",
        "Badly lit": "illumination",
    }
    kinds = {name: picture.attributes[flag] > 0 for name, flag in flags.items()}
    kinds = {"Found": True, "Plain": ~np.any(list(kinds.values()), 0), **kinds}
    kinds[f"Under {_SMALL_SIDE} px"] = picture.boxes[:, 2:].prod(1) < _SMALL_SIDE**2
    return {name: picture.levels["medium"] & own for name, own in kinds.items()}


def other_sets(arguments):
    data, contenders = arguments.data, _at_default_reach(arguments, low=False, cached=False)
    cmu, bioid = read_faces_csv(data / "cmu" / "faces.csv"), read_bioid(data / "bioid")
    on_cmu = race(contenders, list(map(rgb, cmu)), rounds=1)
    on_crowd = race(contenders, [conditions.crowd_of_portraits(data)] * 5)
    backlit, eyes = conditions.changed(conditions.backlit, bioid[:: arguments.every])
    on_backlit = race(_at_default_reach(arguments, low=False, cached=True), backlit, rounds=1)
    table("", "`cmu`: found", "False", "Backlit BioID: found", "144 portraits: ms", "Faces")
    for name in contenders:
        groups = stills.score(on_cmu[name].points, [each.faces for each in cmu])
        dark = stills.score(on_backlit[name].points, eyes)
        crowd = harness.timed(on_crowd, name), len(on_crowd[name].faces[0])
        row(name, percent(groups.found), groups.false_faces, percent(dark.found), *crowd)


PARTS = {
    "ap": precision,
    "found": found,
    "small": small_faces,
    "time": times,
    "sets": other_sets,
    "iterations": iterations,
}

if __name__ == "__main__":
    parser = harness.argument_parser(__doc__, PARTS)
    parser.add_argument("--tuning", action="store_true", help="only the quarter in tuning.txt")
    harness.run_parts(parser, PARTS)
