"""Behnke's localiser: one face a picture, and one iteration a frame."""

import math
from collections.abc import Sequence
from typing import cast

import torch

from facepyramid.data.canvas import CELL, Canvas
from facepyramid.inference.alignment import Estimate, Priors
from facepyramid.inference.finders.base import Finder
from facepyramid.inference.networks import frozen_network
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose
from facepyramid.pyramid import Localiser, State
from facepyramid.pyramid.blobs import read_blobs

# Where a typical BioID face is: its centre from the canvas's middle, and its eye distance.
_TYPICAL_FACE = Pose(-25j, 55)
_RUNAWAY = 50.0
_SUREST = 1 - 1e-6


class BehnkeFinder(Finder):
    follows = False

    def __init__(self, options: Options, model: Model) -> None:
        super().__init__(options)
        self._network = cast(Localiser, frozen_network("localiser", model, options.device))
        self._canvas = Canvas(*self._network.cells)
        self.reset()

    def reset(self) -> None:
        self._state: State | None = None

    def find(self, picture: Picture, reach: float, known: Sequence[Pose] = ()) -> list[Estimate]:
        return self.faces(picture, [self._locate(picture, *self._canvas.fitted(picture))[0]], known)

    def watch(self, frame: Picture, reach: float, known: Sequence[Pose]) -> list[Estimate]:
        estimate, self._state = self._locate(frame, *self._canvas.fitted(frame), 1, self._state)
        # Nothing bounds the activity, and on frames unlike BioID's it can run away for good.
        if not self._state[0].max() < _RUNAWAY:
            self.reset()
            return []
        return self.faces(frame, [estimate], known)

    def align(
        self, picture: Picture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        """Show the network each start as it is used to seeing a face."""
        zoom = self._canvas.columns / Canvas().columns
        steps = [start.axis / (zoom * _TYPICAL_FACE.axis) for start in starts]
        return [
            self._locate(picture, start.centre - step * zoom * _TYPICAL_FACE.centre, step)[0]
            for start, step in zip(starts, steps, strict=True)
        ]

    @torch.inference_mode()
    def _locate(
        self,
        picture: Picture,
        centre: complex,
        step: complex,
        iterations: int | None = None,
        state: State | None = None,
    ) -> tuple[Estimate, State]:
        frame = torch.from_numpy(self._canvas.subsampled(picture, centre, step, 1j * step, [0j]))
        state = self._network(frame[None, None].to(self.options.device), iterations, state)[-1]
        positions, confidence = read_blobs(self._network.outputs(state)[0][0])
        right, left = (
            centre + step * CELL * (complex(x, y) - self._canvas.middle)
            for x, y in positions[:2].tolist()
        )
        sure = min(max(confidence.item(), 1 - _SUREST), _SUREST)
        pose = Pose.fit(right, left if left != right else right + step)
        return Estimate.of_mean_face(math.log(sure / (1 - sure)), pose), state
