"""Recall of WIDER FACE's medium faces by perceived skin type, age and gender."""

from collections import defaultdict

import numpy as np

from experiments.benchmarks.harness import percent, row, table
from facepyramid.data.formats import sheets

LIGHT, DARK = "Skin types I and II", "Skin types V and VI"
_SKIN = {"I": LIGHT, "II": LIGHT, "V": DARK, "VI": DARK}
_SKIN |= dict.fromkeys(("III", "IV"), "Skin types III and IV")
_COLUMNS = "file", "face", "perceived_skin", "perceived_age", "perceived_gender"
_DRAWS = 2000


def print_recall(path, pictures, matches):
    """With 95% intervals from drawing whole pictures again: a picture's faces fail together."""
    groups = _groups(path, pictures)
    rng, count = np.random.default_rng(0), len(pictures)
    # The first draw is the set as it is.
    draws = np.vstack([np.ones(count), rng.multinomial(count, np.full(count, 1 / count), _DRAWS)])

    def shares(members, own):
        found = [own[picture].found[face] for picture, face in members]
        hits, faces = (np.bincount(members[:, 0], each, count) for each in (found, None))
        with np.errstate(invalid="ignore"):
            return (draws @ hits) / (draws @ faces)

    def cell(values):
        low, high = np.nanpercentile(values[1:], (2.5, 97.5))
        return f"{percent(values[0])} ({percent(low)} to {percent(high)})"

    table("Found (95% interval)", "Faces", *matches)
    for title, members in groups.items():
        row(title, f"{len(members):,}", *(cell(shares(members, own)) for own in matches.values()))
    if LIGHT in groups and DARK in groups:
        gaps = (shares(groups[LIGHT], own) - shares(groups[DARK], own) for own in matches.values())
        row("I and II less V and VI", "", *map(cell, gaps))


def _groups(path, pictures):
    """For each group, its faces as (N, 2) numbers of the picture and of the face in it."""
    numbers, groups = {each.name: n for n, each in enumerate(pictures)}, defaultdict(list)
    for _, cells in sheets.rows(path, _COLUMNS[:2]):
        file, face, skin, age, gender = (cells[name] for name in _COLUMNS)
        n = numbers.get(file.removeprefix("images/"))
        if n is not None and pictures[n].levels["medium"][int(face)]:
            for kind, title in enumerate((_SKIN.get(skin), age, gender)):
                if title and title != "Not Sure":
                    groups[kind, title].append((n, int(face)))
    return {title: np.array(groups[kind, title]) for kind, title in sorted(groups)}
