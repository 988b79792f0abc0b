"""Searching a picture at every scale and roll that was asked for."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.errors import InputError
from facepyramid.inference.runtime.engine import Engine
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose, cell_pose

# The limits on the work of one search. The first is in the pixels of its finest pass.
MAX_SEARCHED_PIXELS, MAX_PROPOSALS = 2**28, 200_000

# One pass of the pyramid covers two octaves, so passes this far apart overlap.
_SCALE_STEP = 3.0
# The eye distance of a face that fills the picture, over the picture's shorter side.
_LARGEST_FACE = 0.75
# The proposer finds faces up to this many degrees from its own upright.
_ROLL_RANGE = 45
# In the proposer's pixels. Tiles bound the memory, and the margin gives their cells full context.
_TILE, _MARGIN = 512, 32
_CONTEXT = 10  # about an area
_NEARBY_SIZE, _NEARBY_EYE_DISTANCE = 48, 6.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Proposal(NamedTuple):
    logit: float
    pose: Pose


class Area(NamedTuple):
    """A rectangle's edges, in pixels from the picture's corner."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, picture: Picture) -> "Area":
        return cls(0, 0, picture.width, picture.height)


class Search(ABC):
    """Shows a proposer the picture in tiles, at ever coarser steps.

    Args:
        eye_distances: the least and the greatest that one pass finds, in its own pixels.
        scale_step: between passes.
        multiple: that a tile's sides must be of.
    """

    def __init__(
        self, eye_distances: tuple[float, float], scale_step: float, multiple: int
    ) -> None:
        self._eye_distances, self._scale_step, self._multiple = eye_distances, scale_step, multiple

    @abstractmethod
    def propose(self, pixels: Pixels) -> Iterator[Proposal]:
        """The faces in (1, H, W) grey levels, in their own coordinates."""

    def everywhere(
        self,
        picture: Picture,
        reach: float,
        max_roll: float,
        passes: float = math.inf,
        area: Area | None = None,
    ) -> list[Proposal]:
        """Proposals from an eye distance of `reach` pixels up to faces that fill the picture, or
        as far as this many `passes` go. With an `area`, only about it."""
        turns = [1, 1j, -1j][: 3 if max_roll > _ROLL_RANGE else 1]
        turns += [-1] * (max_roll > 90 + _ROLL_RANGE)
        largest = _LARGEST_FACE * min(picture.width, picture.height)
        step = reach / self._eye_distances[0]
        work = len(turns) * self._padded(picture.width / step) * self._padded(picture.height / step)
        if work > MAX_SEARCHED_PIXELS:
            raise InputError(
                f"searching {picture.width}x{picture.height} pixels down to an eye distance of "
                f"{reach:g} is past the limit on work; raise min_eye_distance"
            )
        picture.keep_octaves()
        proposals: list[Proposal] = []
        while True:
            for turn in turns:
                found = self._pass(picture, area or Area.of(picture), step * turn)
                proposals += itertools.islice(found, MAX_PROPOSALS + 1 - len(proposals))
            if len(proposals) > MAX_PROPOSALS:
                raise InputError(f"over {MAX_PROPOSALS:,} face-like places; raise min_eye_distance")
            if step * self._eye_distances[1] >= largest or (passes := passes - 1) < 1:
                return proposals
            step *= self._scale_step

    def _pass(self, picture: Picture, area: Area, step: complex) -> Iterator[Proposal]:
        """One pass, in which the proposer's pixels lie `step` apart along its rows."""
        context = _CONTEXT * abs(step)
        first = complex(max(area.left - context, 0), max(area.top - context, 0))
        last = complex(
            min(area.right + context, picture.width), min(area.bottom + context, picture.height)
        )
        centre, extent = (first + last - 1 - 1j) / 2, (last - first) / step
        for y, height in self._tiles(abs(extent.imag)):
            for x, width in self._tiles(abs(extent.real)):
                yield from self._window(picture, centre + complex(x, y) * step, step, width, height)

    def _tiles(self, length: float) -> list[tuple[float, int]]:
        """The middle, from the area's middle, and the size of each tile along one axis."""
        if (count := math.ceil(length / _TILE)) == 1:
            return [(0.0, self._padded(length))]
        size = self._padded(length / count + 2 * _MARGIN)
        spacing = (length - size) / (count - 1)
        return [((n - (count - 1) / 2) * spacing, size) for n in range(count)]

    def _padded(self, length: float) -> int:
        return math.ceil(length / self._multiple) * self._multiple

    def _window(
        self, picture: Picture, centre: complex, step: complex, width: int, height: int
    ) -> Iterator[Proposal]:
        pixels = np.empty((1, height, width), np.uint8)
        picture.sample(centre, step, 1j * step, pixels[0])
        frame = Pose(centre - step * complex(width - 1, height - 1) / 2, step)
        for logit, pose in self.propose(pixels):
            yield Proposal(logit, Pose(frame.place(pose.centre), pose.axis * step))


class PyramidSearch(Search):
    """A lower `least_logit` finds fainter faces, and gives FPGA more proposals to reject."""

    def __init__(self, engine: Engine, model: Model, least_logit: float) -> None:
        proposer = model.parts["proposer"]
        self._engine, self._strides = engine, proposer["strides"]
        self._least_logit = least_logit
        eye_distances = self._strides[0], 2 * self._strides[-1]
        super().__init__(eye_distances, _SCALE_STEP, proposer["multiple"])

    def near(self, picture: Picture, pose: Pose) -> list[Proposal]:
        """Proposals within about three eye distances of `pose`, at about its scale and roll."""
        step, size = pose.axis / _NEARBY_EYE_DISTANCE, self._padded(_NEARBY_SIZE)
        return list(self._window(picture, pose.centre, step, size, size))

    def propose(self, pixels: Pixels) -> Iterator[Proposal]:
        layers = self._engine.run("proposer", pixels)
        for stride, (cells,) in zip(self._strides, layers, strict=True):
            for row, column in peaks(cells[0], self._least_logit):
                logit, *offset = cells[:, row, column].tolist()
                yield Proposal(logit, cell_pose(row, column, stride).moved(offset))


def peaks(logits: np.ndarray, least: float) -> list[tuple[int, int]]:
    """The row and column of each local maximum."""
    is_peak = logits >= np.maximum(cv2.dilate(logits, _NEIGHBOURS), least)
    return [divmod(index, logits.shape[1]) for index in is_peak.ravel().nonzero()[0].tolist()]
