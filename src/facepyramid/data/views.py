"""Random geometry for training examples: where a patch is cut from, and how it is distorted."""

from dataclasses import dataclass

import cv2
import numpy as np

from facepyramid.data.corpus import Corpus
from facepyramid.data.labels import MIRRORED
from facepyramid.media.grey import Pixels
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

    def locate_labels(self, labels: Points) -> Points:
        """As `locate` for (N, 6) labels, with left and right renamed in mirrored views."""
        mirrored = (self.right.conj() * self.down).imag < 0
        return self.locate(np.where(mirrored[:, None], labels[:, MIRRORED], labels))

    def cut(self, corpus: Corpus, step: float, patches: Pixels | list[Pixels]) -> None:
        """Fill one patch a view, with pixels `step` apart in the view's frame."""
        frames = (self.picture, self.centre, self.right * step, self.down * step)
        for patch, (picture, *frame) in zip(
            patches, zip(*(each.tolist() for each in frames), strict=True), strict=True
        ):
            corpus.picture(picture).sample(*frame, out=patch)


def complex_normal(rng: np.random.Generator, count: int) -> Points:
    return rng.standard_normal(2 * count).view(complex)


def log_uniform(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def faceless_views(rng: np.random.Generator, corpus: Corpus, count: int) -> Views:
    """Views that show no upright face, with a unit of 5 to 60 pixels.

    Half come from the backgrounds. The others come from the labelled pictures, upside down: that
    offers hands, hair and clothes, and no unlabelled face there can pass for an upright one.
    """
    is_background = rng.random(count) < 0.5
    backgrounds = rng.integers(corpus.background_count, size=count)
    picture = np.where(is_background, backgrounds, corpus.picture_of[corpus.draw_faces(rng, count)])
    centre = (rng.random((count, 2)) * corpus.sizes[picture]).view(complex)[:, 0]
    any_roll = rng.uniform(-np.pi, np.pi, count) * (rng.random(count) < 0.5)
    roll = np.where(is_background, any_roll, np.pi + rng.uniform(-0.9, 0.9, count))
    return Views.distorted(rng, picture, centre, log_uniform(rng, 5, 60, count) * np.exp(1j * roll))


def occlude(
    rng: np.random.Generator,
    corpus: Corpus,
    patches: list[Pixels],
    centres: Points,
    units: np.ndarray,
) -> None:
    """Cover part of each patch with a piece of another picture, as a hand or a book would. The
    face lies at `centres`, in the patches' pixels, and its eye distance is `units`."""
    count = len(patches)
    if not count:
        return
    covers = [np.empty_like(patch) for patch in patches]
    faceless_views(rng, corpus, count).cut(corpus, 0.8 / max(patches[0].shape), covers)
    # Masks, scarves, cups and hands come from below, and are often plain.
    from_below = np.pi / 2 + rng.normal(0, 0.25, count)
    anywhere = 2 * np.pi * rng.random(count)
    direction = np.exp(1j * np.where(rng.random(count) < 0.3, from_below, anywhere))
    for i in np.flatnonzero(rng.random(count) < 0.3):
        covers[i] = covers[i] // 8 + np.uint8(rng.integers(224))
    depth, length = rng.uniform(0.4, 2.0, count) * units, rng.uniform(0.6, 3.5, count) * units
    middle = centres + direction * (depth / 2 + rng.uniform(-0.2, 0.7, count) * units)
    for i, (patch, cover) in enumerate(zip(patches, covers, strict=True)):
        box = (
            (middle[i].real, middle[i].imag),
            (depth[i], length[i]),
            np.angle(direction[i], True),
        )
        mask = np.zeros(patch.shape, np.uint8)
        if i % 2:
            cv2.ellipse(mask, box, 1, cv2.FILLED)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(box).round().astype(np.int32), 1)
        np.copyto(patch, cover, where=mask.view(bool))
