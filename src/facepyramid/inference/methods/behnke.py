"""Behnke's localiser: one face a picture, and one iteration a frame."""

from collections.abc import Sequence
from typing import cast

import torch

from facepyramid.data.canvas import CELL, Canvas
from facepyramid.inference.detection.detections import Detection, Detections, log_odds
from facepyramid.inference.methods.base import Method
from facepyramid.inference.networks import frozen_network
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracking.stream import Stream
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose
from facepyramid.pyramid import Localiser, State
from facepyramid.pyramid.blobs import read_blobs

# Where a typical BioID face is: its centre from the canvas's middle, and its eye distance.
_TYPICAL_FACE = Pose(-25j, 55)
_RUNAWAY = 50.0
_SUREST = 1 - 1e-6


class BehnkeMethod(Method):
    extras = ("iterations",)

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        self._network = cast(Localiser, frozen_network("localiser", model, options.device))
        self.canvas = Canvas(*self._network.cells)

    def find(self, pictures: Sequence[Picture]) -> Detections:
        found = [
            self.locate(picture, *self.canvas.fitted(picture), self.options.iterations, number=n)[0]
            for n, picture in enumerate(pictures)
        ]
        return self.faces(pictures, Detections.joined(found), self.least_logit)

    def align(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        """Show the network each start as it is used to seeing a face."""
        zoom, found = self.canvas.columns / Canvas().columns, []
        for n, (centre, axis) in zip(starts.picture.tolist(), starts.poses, strict=True):
            step = axis / (zoom * _TYPICAL_FACE.axis)
            middle = centre - step * zoom * _TYPICAL_FACE.centre
            iterations = self.options.iterations
            found.append(self.locate(pictures[n], middle, step, iterations, number=n)[0])
        return Detections.joined(found)

    def stream(self) -> Stream:
        return _BehnkeStream(self)

    @torch.inference_mode()
    def locate(
        self,
        picture: Picture,
        centre: complex,
        step: complex,
        iterations: int | None,
        state: State | None = None,
        number: int = 0,
    ) -> tuple[Detections, State]:
        """The one face on a canvas about `centre`, in the picture of this `number`."""
        frame = torch.from_numpy(self.canvas.subsampled(picture, centre, step, 1j * step, [0j]))
        state = self._network(frame[None, None].to(self.options.device), iterations, state)[-1]
        positions, confidence = read_blobs(self._network.outputs(state)[0][0])
        right, left = (
            centre + step * CELL * (complex(x, y) - self.canvas.middle)
            for x, y in positions[:2].tolist()
        )
        logit = log_odds(min(max(confidence.item(), 1 - _SUREST), _SUREST))
        found = Detections.at([Pose.fit(right, left if left != right else right + step)], [logit])
        found.picture[:] = number
        return found.with_mean_face(), state


class _BehnkeStream(Stream):
    follows = False

    def __init__(self, method: BehnkeMethod) -> None:
        self._method = method
        self.state: State | None = None

    def search(
        self, frame: Picture, time: float, known: Sequence[Detection], lost: Sequence[Detection]
    ) -> list[Detection]:
        method = self._method
        found, self.state = method.locate(frame, *method.canvas.fitted(frame), 1, self.state)
        # Nothing bounds the activity, and on frames unlike BioID's it can run away for good.
        if not self.state[0].max() < _RUNAWAY:
            self.state = None
            return []
        return list(method.faces([frame], found, method.least_logit))

    def follow(
        self, frame: Picture, expected: Sequence[Detection], ids: Sequence[int]
    ) -> list[Detection]:
        return list(self._method.align([frame], Detections.of(expected)))
