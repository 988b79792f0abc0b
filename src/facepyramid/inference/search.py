"""Running the proposer over a picture, at every scale and roll that was asked for."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.inference.engine import Engine
from facepyramid.inference.model import Model
from facepyramid.media.grey import GreyPicture
from facepyramid.pose import Pose, cell_pose

# A lower threshold finds fainter faces, and gives FPGA more proposals to reject.
_MIN_LOGIT = -2.0
# One pass covers two octaves, so passes this far apart overlap.
_SCALE_STEP = 3.0
# The eye distance of a face that fills the picture, over the picture's shorter side.
_LARGEST_FACE = 0.75
# The proposer finds faces up to this many degrees from its own upright.
_ROLL_RANGE = 45
# In the proposer's pixels. Tiles bound the memory, and the margin gives their cells full context.
_TILE, _MARGIN = 512, 32
_NEARBY_SIZE, _NEARBY_EYE_DISTANCE = 48, 6.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Proposal(NamedTuple):
    logit: float
    pose: Pose


class Search:
    def __init__(self, engine: Engine, model: Model) -> None:
        self._engine = engine
        self._strides: list[int] = model.parts["proposer"]["strides"]
        self._multiple: int = model.parts["proposer"]["multiple"]

    def everywhere(self, picture: GreyPicture, reach: float, max_roll: float) -> list[Proposal]:
        """Proposals from an eye distance of `reach` pixels up to faces that fill the picture."""
        picture.keep_octaves()
        turns = [1, 1j, -1j][: 3 if max_roll > _ROLL_RANGE else 1]
        turns += [-1] * (max_roll > 90 + _ROLL_RANGE)
        largest = _LARGEST_FACE * min(picture.width, picture.height)
        step = reach / self._strides[0]
        proposals: list[Proposal] = []
        while True:
            for turn in turns:
                proposals += self._whole(picture, step * turn)
            if step * 2 * self._strides[-1] >= largest:
                return proposals
            step *= _SCALE_STEP

    def near(self, picture: GreyPicture, pose: Pose) -> list[Proposal]:
        """Proposals within about three eye distances of `pose`, at about its scale and roll."""
        step, size = pose.axis / _NEARBY_EYE_DISTANCE, self._padded(_NEARBY_SIZE)
        return list(self._window(picture, pose.centre, step, size, size))

    def _whole(self, picture: GreyPicture, step: complex) -> Iterator[Proposal]:
        """One pass, in which the proposer's pixels lie `step` apart along its rows."""
        centre = complex(picture.width - 1, picture.height - 1) / 2
        extent = complex(picture.width, picture.height) / step
        for y, height in self._tiles(abs(extent.imag)):
            for x, width in self._tiles(abs(extent.real)):
                yield from self._window(picture, centre + complex(x, y) * step, step, width, height)

    def _tiles(self, length: float) -> list[tuple[float, int]]:
        """The middle, from the picture's middle, and the size of each tile along one axis."""
        count = math.ceil(length / _TILE)
        size = self._padded(length / count + 2 * _MARGIN * (count > 1))
        spacing = (length - size) / max(count - 1, 1)
        return [((n - (count - 1) / 2) * spacing, size) for n in range(count)]

    def _padded(self, length: float) -> int:
        return math.ceil(length / self._multiple) * self._multiple

    def _window(
        self, picture: GreyPicture, centre: complex, step: complex, width: int, height: int
    ) -> Iterator[Proposal]:
        pixels = np.empty((1, height, width), np.uint8)
        picture.sample(centre, step, 1j * step, pixels[0])
        frame = Pose(centre - step * complex(width - 1, height - 1) / 2, step)
        for stride, (cells,) in zip(
            self._strides, self._engine.run("proposer", pixels), strict=True
        ):
            logits = cells[0]
            peaks = logits >= np.maximum(cv2.dilate(logits, _NEIGHBOURS), _MIN_LOGIT)
            for index in np.flatnonzero(peaks).tolist():
                row, column = divmod(index, logits.shape[1])
                logit, *offset = cells[:, row, column].tolist()
                pose = cell_pose(row, column, stride).moved(offset)
                yield Proposal(logit, Pose(frame.place(pose.centre), pose.axis * step))
