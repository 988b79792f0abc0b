"""Random geometry for training examples: where a patch is cut from, and how it is distorted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.formats.labels import MIRRORED
from facepyramid.pose import Points

_STRETCH = 0.05


@dataclass(frozen=True)
class Views:
    """Affine frames in the corpus's pictures: (x, y) of a view is `centre + x right + y down`."""

    picture: np.ndarray
    centre: Points
    right: Points
    down: Points

    @classmethod
    def distorted(
        cls,
        rng: np.random.Generator,
        picture: np.ndarray,
        centre: Points,
        axis: Points,
        mirrored: np.ndarray | None = None,
    ) -> "Views":
        """The frames of the poses (centre, axis), a little stretched and sheared, and mirrored at
        random unless `mirrored` says which."""
        if mirrored is None:
            mirrored = rng.random(len(picture)) < 0.5
        stretch = np.exp(_STRETCH * complex_normal(rng, len(picture)))
        return cls(picture, centre, axis * stretch * (1 - 2 * mirrored), 1j * axis / stretch)

    def __len__(self) -> int:
        return len(self.picture)

    def __getitem__(self, index: slice | np.ndarray) -> "Views":
        return Views(self.picture[index], self.centre[index], self.right[index], self.down[index])

    def __add__(self, other: "Views") -> "Views":
        return Views(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def moved(self, turn: Points, shift: Points) -> "Views":
        """Moved in their own frames by `Offset`s, given as log scale + i roll and x + iy."""

        def in_picture(vector: Points) -> Points:
            return vector.real * self.right + vector.imag * self.down

        right = np.exp(turn)
        centre = self.centre + in_picture(shift)
        return Views(self.picture, centre, in_picture(right), in_picture(1j * right))

    def locate(self, points: Points) -> Points:
        """(N, k) points of the pictures, in the views' frames."""
        right, down = self.right[:, None], self.down[:, None]
        relative = points - self.centre[:, None]
        x, y = (relative.conj() * down).imag, (right.conj() * relative).imag
        return np.asarray((x + 1j * y) / (right.conj() * down).imag, complex)

    def locate_labels(self, labels: Points, renamed: Sequence[int] = MIRRORED) -> Points:
        """As `locate` for (N, k) labels, whose left and right are `renamed` in mirrored views."""
        mirrored = (self.right.conj() * self.down).imag < 0
        return self.locate(np.where(mirrored[:, None], labels[:, list(renamed)], labels))


def complex_normal(rng: np.random.Generator, count: int) -> Points:
    return rng.standard_normal(2 * count).view(complex)


def log_uniform(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def faceless_views(rng: np.random.Generator, corpus: Corpus, count: int) -> Views:
    """Views that show no upright face, with a unit of 5 to 60 pixels.

    Half come from the backgrounds. The others come from the labelled pictures, upside down: that
    offers hands, hair and clothes, and no unlabelled face there can pass for an upright one.
    """
    is_background = (rng.random(count) < 0.5) & (corpus.background_count > 0)
    backgrounds = rng.integers(max(corpus.background_count, 1), size=count)
    picture = np.where(is_background, backgrounds, corpus.picture_of[corpus.draw_faces(rng, count)])
    centre = (rng.random((count, 2)) * corpus.sizes[picture]).view(complex)[:, 0]
    any_roll = rng.uniform(-np.pi, np.pi, count) * (rng.random(count) < 0.5)
    roll = np.where(is_background, any_roll, np.pi + rng.uniform(-0.9, 0.9, count))
    return Views.distorted(rng, picture, centre, log_uniform(rng, 5, 60, count) * np.exp(1j * roll))
