"""The points that a set gives each face: their names, their mirror images, and where among them
the eyes, the nose and the mouth are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from facepyramid import pose

POINTS = ("right_eye", "left_eye", "nose", "mouth", "mouth_right", "mouth_left")
UNLABELLED = complex(float("nan"), float("nan"))

# How POINTS are spelt elsewhere, with the underscores left out.
_SPELLINGS = {
    "nose": "nose(tip)?|tipofnose",
    "mouth": "mouth(centre|center)?",
    **{f"{s}_eye": f"{s}(eye|pupil)(centre|center)?|(eye|pupil){s}" for s in ("right", "left")},
    **{f"mouth_{s}": f"({s}mouth|mouth(corner)?{s})(corner)?" for s in ("right", "left")},
}
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}


@dataclass(frozen=True)
class Markup:
    """Attributes:
    names: in the order of the set's files.
    flipped: the number of each point's mirror image, where the names do not tell it.
    means: for those of `POINTS` that are not among the names, the points whose mean they are.
    """

    names: tuple[str, ...]
    flipped: tuple[int, ...] = ()
    means: Mapping[str, Sequence[int]] = field(default_factory=dict, hash=False)

    @classmethod
    def named(cls, names: Sequence[str], flipped: Sequence[int] = ()) -> Self:
        own = [re.sub(r"[\s-]+", "_", name.strip().lower()) for name in names]
        for point, spellings in _SPELLINGS.items():
            alike = [name for name in own if re.fullmatch(spellings, name.replace("_", ""))]
            if alike and point not in own:
                own[own.index(alike[0])] = point
        if twice := [name for name in own if own.count(name) > 1]:
            raise ValueError(f"two points are called {twice[0]}")
        return cls(tuple(own), tuple(flipped))

    @cached_property
    def further(self) -> tuple[str, ...]:
        """The names besides `POINTS`."""
        return tuple(name for name in self.names if name not in POINTS)

    @property
    def has_eyes(self) -> bool:
        return all(self._sources[:2])

    def arranged(self, points: Sequence[complex]) -> list[complex]:
        """One face's points as `POINTS`, and then the `further` ones."""
        return [
            sum(points[n] for n in own) / len(own) if own else UNLABELLED for own in self._sources
        ]

    def twin(self, name: str) -> str:
        """What a point is called in a mirror. That is "" for one that has a number but no side."""
        if self.flipped and name in self.names:
            return self.names[self.flipped[self.names.index(name)]]
        sides = r"left|right|(?<![a-z])[lr](?![a-z])"
        twin = re.sub(sides, lambda side: _OTHER_SIDE[side[0]], name)
        return "" if twin == name and re.search(r"\d", name) else twin

    @cached_property
    def _sources(self) -> list[Sequence[int]]:
        own = {name: [n] for n, name in enumerate(self.names)}
        return [own.get(name) or self.means.get(name, ()) for name in (*POINTS, *self.further)]


def _numbered(count: int, runs: Sequence[tuple[int, int, int]], **means: Sequence[int]) -> Markup:
    """Each run gives a point, its mirror image, and for how many points the first rises as the
    second falls."""
    flipped = list(range(count))
    for first, other, length in runs:
        for n in range(length):
            flipped[first + n], flipped[other - n] = other - n, first + n
    return Markup(tuple(f"point_{n}" for n in range(count)), tuple(flipped), means)


def _sided(*names: str) -> list[str]:
    return [f"{side}_{name}" for name in names for side in ("left", "right")]


# The markups that are known by their number of points.
BY_COUNT = {
    5: Markup(pose.LANDMARKS),  # RetinaFace's, and CelebA's
    17: Markup(  # COCO's, of a whole person
        ("nose", *_sided("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"))
    ),
    20: _numbered(  # FGnet's, of BioID
        20,
        [(0, 1, 1), (2, 3, 1), (4, 7, 2), (8, 13, 3), (15, 16, 1)],
        right_eye=[0],
        left_eye=[1],
        nose=[14],
        mouth_right=[2],
        mouth_left=[3],
    ),
    68: _numbered(  # iBUG's, of 300-W
        68,
        [
            *((0, 16, 8), (17, 26, 5), (31, 35, 2), (36, 45, 4), (40, 47, 2)),
            *((48, 54, 3), (55, 59, 2), (60, 64, 2), (65, 67, 1)),
        ],
        right_eye=range(36, 42),
        left_eye=range(42, 48),
        nose=[30],
        mouth_right=[48],
        mouth_left=[54],
    ),
    98: _numbered(  # WFLW's
        98,
        [
            *((0, 32, 16), (33, 46, 5), (38, 50, 4), (55, 59, 2), (60, 72, 5), (65, 75, 3)),
            *((76, 82, 3), (83, 87, 2), (88, 92, 2), (93, 95, 1), (96, 97, 1)),
        ],
        right_eye=[96],
        left_eye=[97],
        nose=[54],
        mouth_right=[76],
        mouth_left=[82],
    ),
}
KNOWN_COUNTS = ", ".join(map(str, BY_COUNT))
USUAL = Markup(POINTS)
