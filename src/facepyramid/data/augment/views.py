"""Random geometry for training examples: where a patch is cut from, and how it is distorted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
        return Views.joined([self, other])

    @classmethod
    def joined(cls, parts: Sequence["Views"]) -> "Views":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def moved(self, turn: Points, shift: Points) -> "Views":
        """Moved in their own frames by `Offset`s, given as log scale + i roll and x + iy."""

        def in_picture(vector: Points) -> Points:
            return vector.real * self.right + vector.imag * self.down

        right = np.exp(turn)
        centre = self.centre + in_picture(shift)
        return Views(self.picture, centre, in_picture(right), in_picture(1j * right))

    def with_unit(self, pixels: np.ndarray) -> "Views":
        """About the same places, with units of this many pixels."""
        zoom = pixels / abs(self.down)
        return replace(self, right=self.right * zoom, down=self.down * zoom)

    def jittered(self, rng: np.random.Generator, spread: float) -> "Views":
        """Moved a little, and half of them mirrored."""
        count = len(self)
        views = self.moved(spread * complex_normal(rng, count), spread * complex_normal(rng, count))
        return replace(views, right=views.right * rng.choice([-1, 1], count))

    def locate(self, points: Points) -> Points:
        """(N, k) points of the pictures, in the views' frames."""
        right, down = self.right[:, None], self.down[:, None]
        relative = points - self.centre[:, None]
        x, y = (relative.conj() * down).imag, (right.conj() * relative).imag
        return np.asarray((x + 1j * y) / (right.conj() * down).imag, complex)

    def locate_labels(self, labels: Points, renamed: Sequence[int] = MIRRORED) -> Points:
        """As `locate` for (N, k) labels, whose left and right are `renamed` in mirrored views."""
        return self.locate(self.renamed(labels, renamed))

    @property
    def mirrored(self) -> np.ndarray:
        return (self.right.conj() * self.down).imag < 0

    def renamed(self, labels: np.ndarray, order: Sequence[int]) -> np.ndarray:
        """(N, k) labels, in this `order` where the view is mirrored."""
        return np.where(self.mirrored[:, None], labels[:, list(order)], labels)


def complex_normal(rng: np.random.Generator, count: int) -> Points:
    return rng.standard_normal(2 * count).view(complex)


def log_uniform(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def random_views(rng: np.random.Generator, corpus: Corpus, count: int, span: float = 6) -> Views:
    """Views of anything, with a unit of 5 to 60 pixels, of which `span` fit in the picture.

    A picture that may hold unlabelled faces is seen upside down: that offers hands, hair and
    clothes, and no face there can pass for an upright one.
    """
    picture = corpus.scenery.draw(rng, count)
    centre = (rng.random((count, 2)) * corpus.sizes[picture]).view(complex)[:, 0]
    any_roll = rng.uniform(-np.pi, np.pi, count) * (rng.random(count) < 0.25)
    upside_down = np.pi + rng.uniform(-0.9, 0.9, count)
    roll = np.where(corpus.is_complete[picture], any_roll, upside_down)
    largest = (corpus.sizes[picture].min(1) / span).clip(6, 60)
    unit = 5 * (largest / 5) ** rng.random(count)
    return Views.distorted(rng, picture, centre, unit * np.exp(1j * roll))
