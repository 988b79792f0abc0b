"""The default chain: the pyramid proposes, FPGA aligns, and the refiner places the eyes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from facepyramid.errors import InputError
from facepyramid.inference.detection.alignment import Aligner, Screen, Stage
from facepyramid.inference.detection.detections import Detection, Detections, log_odds
from facepyramid.inference.detection.eyes import EyeStage
from facepyramid.inference.detection.search import PyramidSearch, Tile
from facepyramid.inference.methods.base import Method
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.engine import Engine, shared_onnx_engine
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracking.stream import Stream
from facepyramid.inference.tracking.sweep import Sweep
from facepyramid.media.images.sampling import Picture

if TYPE_CHECKING:
    from facepyramid.fpga import Likelihood

_LOWEST_LOGIT = -9.0  # A lower threshold opens the gates no further.


class DefaultMethod(Method):
    extras = "iterations", "likelihood"

    def __init__(self, model: Model, options: Options) -> None:
        super().__init__(model, options)
        engine, settings = _engine(model, options), self.settings
        self.colour = any(map(model.is_colour, model.parts))
        self.pictures_at_once = engine.pictures_at_once
        lowered = log_odds(settings.min_confidence) - max(self.least_logit, _LOWEST_LOGIT)
        slack = settings.gate_slope * max(lowered, 0)
        self._screen_logit = settings.screen_logit - slack
        self.search = PyramidSearch(engine, model, settings.proposal_logit - slack)
        self._screen = Screen(engine, model) if "screen" in model.parts else None
        self.aligner = Aligner(engine, model, _ascent(model, options), options.likelihood is None)
        self.eyes = EyeStage(engine, model)

    def find(self, pictures: Sequence[Picture]) -> Detections:
        return self.find_in(pictures, self.tiles(self.search, pictures), self.least_logit)

    def find_in(
        self,
        pictures: Sequence[Picture],
        tiles: Sequence[Tile],
        least_logit: float,
        known: Sequence[Detection] = (),
    ) -> Detections:
        """Propose, screen, align, score and suppress. Those that are reported go on to `refine`."""
        found = self.search(pictures, tiles)
        found = self.distinct(found, self.settings.proposal_iou, known)
        if self._screen:
            found = self._screen(pictures, found)
            found = found.where(found.logit > self._screen_logit)
            found = self.distinct(found, self.settings.screen_iou, known)
        found = self.aligner(pictures, found)
        found = self.aligner.reconsider(pictures, found)
        return self.faces(pictures, found, least_logit, known)

    def align(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        return self.aligner.reconsider(pictures, self.aligner(pictures, starts))

    def refine(self, pictures: Sequence[Picture], found: Detections) -> Detections:
        return self.eyes(pictures, found)

    def stream(self) -> Stream:
        return _DefaultStream(self)


class _DefaultStream(Stream):
    def __init__(self, method: DefaultMethod) -> None:
        self._method = method
        self._sweep: Sweep | None = None

    def search(
        self, frame: Picture, time: float, known: Sequence[Detection], lost: Sequence[Detection]
    ) -> list[Detection]:
        method, tracking = self._method, self._method.model.tracking
        if not self._sweep:
            reach, max_roll = method.reach(frame), method.options.max_roll
            self._sweep = Sweep(method.search, frame, reach, max_roll, tracking)
            frame.keep_octaves()
        tiles = self._sweep.due(frame, time, len(known))
        tiles += [method.search.about(each.pose) for each in lost]
        if not tiles:
            return []
        least = method.least_logit + min(tracking.log_threshold, 0)  # enough to resume a track
        return list(method.find_in([frame], tiles, least, known))

    def follow(
        self, frame: Picture, expected: Sequence[Detection], ids: Sequence[int]
    ) -> list[Detection]:
        return list(self._method.aligner([frame], Detections.of(expected)))

    def refine(self, frame: Picture, faces: list[Detection]) -> list[Detection]:
        """With one reading: the landmarks' smoothing does what a second would."""
        least = self._method.settings.least_refined
        if chosen := [n for n, face in enumerate(faces) if abs(face.axis) >= least]:
            rows = np.array([(*faces[n].points[:2], faces[n].axis) for n in chosen])
            eyes = self._method.eyes.read(
                [frame], np.zeros(len(rows), int), rows[:, :2], rows[:, 2]
            )
            columns = [[None] * len(rows) if each is None else each.tolist() for each in eyes]
            for n, pupils, openness, log_blur in zip(chosen, *columns, strict=True):
                points = [*pupils, *faces[n].points[2:]]
                faces[n] = faces[n]._replace(points=points, openness=openness, log_blur=log_blur)
        return faces


def _engine(model: Model, options: Options) -> Engine:
    """A graph is unrolled for the model's own number of iterations."""
    own = model.parts["proposer"]["network"]["steps"]
    climbs_module = options.ascent == "autograd" and options.likelihood is None
    if options.device == "cpu" and not climbs_module and options.iterations in (None, own):
        return shared_onnx_engine(model, options.threads)
    from facepyramid.inference.runtime.torch_engine import TorchEngine

    return TorchEngine(model, options.device, options.iterations)


def _ascent(model: Model, options: Options) -> Stage | None:
    if (likelihood := options.likelihood) is None and options.ascent != "autograd":
        return None
    from facepyramid import fpga
    from facepyramid.inference.detection.autograd import AutogradAscent
    from facepyramid.inference.networks import frozen_network

    if likelihood is None:
        likelihood = cast("Likelihood", frozen_network("likelihood", model, options.device))
    elif not isinstance(likelihood, fpga.Likelihood):
        raise InputError("likelihood must be an object with a size, a span and log_likelihood()")
    elif options.ascent == "gauss_newton":
        raise InputError("a likelihood of your own climbs by autograd; leave ascent unset")
    return AutogradAscent(likelihood, options.device)
