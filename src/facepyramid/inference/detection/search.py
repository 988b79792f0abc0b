"""Searching pictures at every scale and roll that was asked for."""

import functools
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.errors import InputError
from facepyramid.fpga.gauss_newton import gauss_newton_step
from facepyramid.inference.detection.detections import Detections
from facepyramid.inference.detection.patches import blank_patches
from facepyramid.inference.runtime.engine import Engine
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Points, Pose, cell_pose

# The limits on the work of one picture's search. The first is in the pixels of its finest pass.
MAX_SEARCHED_PIXELS, MAX_PROPOSALS = 2**28, 200_000

# The eye distance of a face that fills the picture, over the picture's shorter side.
_LARGEST_FACE = 0.75
# The proposer finds faces up to this many degrees from its own upright.
ROLL_RANGE = 45
# In the proposer's pixels. Tiles bound the memory, and the margin gives their cells full context.
_TILE, _MARGIN = 512, 32
# A search about one pose: its width in eye distances, and that distance over the finest found.
_NEARBY_SPAN, _NEARBY_SCALE = 7.0, 1.7
_NEIGHBOURS = np.ones((3, 3), np.uint8)

Proposals = tuple[np.ndarray, Points, Points]  # logits, centres and axes


class Tile(NamedTuple):
    """What a proposer is shown of a picture. Its pixels lie `step` apart along its rows."""

    picture: int
    centre: complex
    step: complex
    width: int
    height: int

    @property
    def origin(self) -> complex:
        """Its first pixel."""
        return self.centre - self.step * complex(self.width - 1, self.height - 1) / 2


class Search(ABC):
    """Shows a proposer the picture in tiles, in ever coarser passes.

    Args:
        eye_distances: the least and the greatest that one pass finds, in its own pixels.
        scale_step: between passes.
        multiple: that a tile's sides must be of.
    """

    colour, tiles_at_once = False, 1

    def __init__(
        self, eye_distances: tuple[float, float], scale_step: float, multiple: int
    ) -> None:
        self._eye_distances, self._scale_step, self._multiple = eye_distances, scale_step, multiple

    @abstractmethod
    def propose(self, pixels: Pixels) -> Iterator[Proposals]:
        """The faces in each of a batch of tiles, in the tile's own coordinates."""

    def passes(
        self,
        picture: Picture,
        reach: float,
        max_roll: float,
        number: int = 0,
        tile: int = _TILE,
        margin: int = _MARGIN,
    ) -> list[list[Tile]]:
        """Each pass's tiles, from an eye distance of `reach` pixels up to faces that fill the
        picture, which has this `number` in its batch."""
        turns = [1, 1j, -1j][: 3 if max_roll > ROLL_RANGE else 1]
        turns += [-1] * (max_roll > 90 + ROLL_RANGE)
        size, step = complex(picture.width, picture.height), reach / self._eye_distances[0]
        work = len(turns) * self.padded(size.real / step) * self.padded(size.imag / step)
        if work > MAX_SEARCHED_PIXELS:
            raise InputError(
                f"searching {picture.width}x{picture.height} pixels down to an eye distance of "
                f"{reach:g} is past the limit on work; raise min_eye_distance"
            )
        middle, passes = (size - 1 - 1j) / 2, []
        while True:
            tiles = [
                Tile(number, middle + complex(x, y) * step * turn, step * turn, width, height)
                for turn in turns
                for y, height in self._spans(abs((size / turn).imag) / step, tile, margin)
                for x, width in self._spans(abs((size / turn).real) / step, tile, margin)
            ]
            passes.append(tiles)
            if step * self._eye_distances[1] >= _LARGEST_FACE * min(size.real, size.imag):
                return passes
            step *= self._scale_step

    def about(self, pose: Pose) -> Tile:
        """The tile that reaches about three eye distances from `pose`, at its scale and roll."""
        eye_distance = _NEARBY_SCALE * self._eye_distances[0]
        size = self.padded(_NEARBY_SPAN * eye_distance)
        return Tile(0, pose.centre, pose.axis / eye_distance, size, size)

    def __call__(self, pictures: Sequence[Picture], tiles: Sequence[Tile]) -> Detections:
        """The proposals in `tiles`. Those of one size go through the proposer together."""
        by_size, parts, counts = defaultdict(list), [], [0] * len(pictures)
        for tile in tiles:
            by_size[tile.height, tile.width].append(tile)
        for size, alike in by_size.items():
            for first in range(0, len(alike), self.tiles_at_once):
                batch = alike[first : first + self.tiles_at_once]
                pixels = blank_patches(len(batch), *size, self.colour)
                for n, tile in enumerate(batch):
                    pictures[tile.picture].sample(tile.centre, tile.step, 1j * tile.step, pixels[n])
                for tile, (logit, centre, axis) in zip(batch, self.propose(pixels), strict=True):
                    if len(logit):
                        which = np.full(len(logit), tile.picture)
                        centre, axis = tile.origin + centre * tile.step, axis * tile.step
                        parts.append(Detections(which, centre, axis, logit))
                        counts[tile.picture] += len(logit)
                if max(counts) > MAX_PROPOSALS:
                    raise InputError(
                        f"over {MAX_PROPOSALS:,} face-like places; raise min_eye_distance"
                    )
        return Detections.joined(sorted(parts, key=lambda part: part.picture[0]))

    def padded(self, length: float) -> int:
        return math.ceil(length / self._multiple) * self._multiple

    def _spans(self, length: float, tile: int, margin: int) -> list[tuple[float, int]]:
        """The middle, from the picture's middle, and the size of each tile along one axis."""
        if (count := math.ceil(length / tile)) == 1:
            return [(0.0, self.padded(length))]
        size = self.padded((length + 2 * margin * (count - 1)) / count)
        spacing = (length - size) / (count - 1)
        return [((n - (count - 1) / 2) * spacing, size) for n in range(count)]


class PyramidSearch(Search):
    """A lower `least_logit` finds fainter faces, and gives FPGA more proposals to reject."""

    def __init__(self, engine: Engine, model: Model, least_logit: float) -> None:
        proposer, settings = model.parts["proposer"], model.detection
        self._engine, self._strides = engine, tuple(proposer["strides"])
        self._least_logit = least_logit
        self.colour, self.tiles_at_once = model.is_colour("proposer"), engine.pictures_at_once
        eye_distances = settings.finest_face * self._strides[0], 2 * self._strides[-1]
        super().__init__(eye_distances, settings.scale_step, proposer["multiple"])

    def propose(self, pixels: Pixels) -> Iterator[Proposals]:
        centres, axes = _cell_poses(*pixels.shape[1:3], self._strides)
        layers = self._engine.run("proposer", pixels).values()
        for n in range(len(pixels)):
            cells = np.concatenate([layer[n].reshape(5, -1) for layer in layers], 1)
            chosen = peaks([layer[n, 0] for layer in layers], self._least_logit)
            cells = cells.T[chosen]
            yield cells[:, 0], *gauss_newton_step(centres[chosen], axes[chosen], cells[:, 1:])


def peaks(maps: Sequence[np.ndarray], least: float) -> np.ndarray:
    """The local maxima of 2-D maps, as indices into all their cells in a row."""
    highest = np.concatenate([cv2.dilate(each, _NEIGHBOURS) for each in maps], None)
    return (np.concatenate(maps, None) >= np.maximum(highest, least)).nonzero()[0]


@functools.lru_cache(maxsize=64)
def _cell_poses(height: int, width: int, strides: tuple[int, ...]) -> tuple[Points, Points]:
    centres, axes = [], []
    for stride in strides:
        first = cell_pose(0, 0, stride)
        rows, columns = np.arange(0, height, stride), np.arange(0, width, stride)
        centres.append((first.centre + columns + 1j * rows[:, None]).ravel())
        axes.append(np.full(len(centres[-1]), first.axis))
    return np.concatenate(centres), np.concatenate(axes)
