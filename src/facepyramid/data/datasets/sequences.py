"""The localiser's examples: still, translated and moving pictures (Behnke, section 2)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from facepyramid.data.augment.photometry import relight
from facepyramid.data.augment.views import Views, complex_normal
from facepyramid.data.canvas import CELL, Canvas
from facepyramid.data.datasets.examples import Batch, Examples, as_xy
from facepyramid.data.single_faces import SingleFaces
from facepyramid.pose import Points

DIRECTIONS = np.array([complex(x, y) for y in (0, -1, 1) for x in (0, -1, 1)])
SEQUENCES_PER_PICTURE = 3


@dataclass(frozen=True)
class Augmentation:
    """What the paper leaves to future work. Numbers are standard deviations."""

    roll: float = 0.0  # degrees
    scale: float = 0.0  # of the natural logarithm
    shift: float = 0.0  # canvas pixels
    mirror: bool = False
    lighting: float = 0.0  # of the logarithm of gamma; above 0, a third also lie in half shadow
    noise: float = 0.0  # grey levels, after subsampling


@dataclass(eq=False)
class Sequences(Examples):
    """Batches of `frames` (N, T, C, rows, columns) and their `points` (N, T, k, 2), in cells."""

    corpus: SingleFaces
    translation: int = 0  # pixels; above 0, each picture has eight translated variants too
    length: int = 1  # above 1, each picture moves a pixel a frame, in each of three directions
    augmentation: Mapping[str, float] | None = None
    in_order: bool = False  # go through the variants in turn, as a test does
    cells: Sequence[int] = Canvas()  # columns and rows

    def __post_init__(self) -> None:
        self._canvas = Canvas(*self.cells)
        self._augmentation = Augmentation(**self.augmentation or {})  # type: ignore[arg-type]
        self._offsets = self.translation * DIRECTIONS[: 9 if self.translation else 1]
        shape = len(self.corpus), SEQUENCES_PER_PICTURE if self.length > 1 else 1
        self._velocities = np.random.default_rng(0).choice(DIRECTIONS, shape)
        self.count = self._velocities.size * len(self._offsets)

    def __getitem__(self, number: int) -> Batch:
        if not self.in_order:
            return super().__getitem__(number)
        first = number * self.batch_size % self.count
        variants = np.arange(first, min(first + self.batch_size, self.count))
        return self._render(np.random.default_rng([self.seed, number]), variants)

    def draw(self, rng: np.random.Generator) -> Batch:
        return self._render(rng, rng.integers(self.count, size=self.batch_size))

    def _render(self, rng: np.random.Generator, variants: np.ndarray) -> Batch:
        shape = *self._velocities.shape, len(self._offsets)
        picture, sequence, offset = np.unravel_index(variants, shape)
        time = np.arange(self.length) - self.length // 2  # The middle frame is the original.
        moves = self._offsets[offset, None] + self._velocities[picture, sequence, None] * time
        return self._batch(rng, picture[:, None], moves)

    def _batch(self, rng: np.random.Generator, pictures: np.ndarray, moves: Points) -> Batch:
        """For (N, T) `moves`, of (N, 1) stills or of (N, T) frames."""
        views = self._views(rng, pictures[:, 0])
        paths = moves.reshape(*pictures.shape, -1).tolist()
        frames = [
            np.concatenate([self._shown(*each, view) for each in zip(own, path, strict=True)], 1)
            for own, path, *view in zip(
                pictures, paths, views.centre, views.right, views.down, strict=True
            )
        ]
        pixels = torch.from_numpy(np.array(frames)).transpose(1, 2)
        if self._augmentation.lighting or self._augmentation.noise:
            pixels = relight(rng, pixels, self._augmentation.lighting, self._augmentation.noise)
        labels = self.corpus.points[pictures.T]
        points = np.stack([views.locate_labels(each, self.corpus.mirrored) for each in labels], 1)
        points = (points + moves[..., None]) / CELL + self._canvas.middle
        return {"frames": pixels, "points": as_xy(points)}

    def _shown(self, picture: int, moves: list[complex], view: list[complex]) -> np.ndarray:
        """(C, moves, rows, columns)."""
        centre, right, down = view
        planes = self.corpus.planes(picture)
        return np.array([self._canvas.subsampled(p, centre, right, down, moves) for p in planes])

    def _views(self, rng: np.random.Generator, picture: np.ndarray) -> Views:
        settings, count = self._augmentation, len(picture)
        centre, step = np.array([self._canvas.fitted(self.corpus.planes(n)[0]) for n in picture]).T
        turn = complex_normal(rng, count)
        axis = step * np.exp(
            settings.scale * turn.real + 1j * np.radians(settings.roll * turn.imag)
        )
        centre = centre + step * settings.shift * complex_normal(rng, count)
        mirrored = settings.mirror & (rng.random(count) < 0.5)
        return Views(picture, centre, np.where(mirrored, -axis, axis), 1j * axis)
