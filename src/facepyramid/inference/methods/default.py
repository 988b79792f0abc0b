"""The default chain: the pyramid proposes, FPGA aligns, and the refiner places the eyes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from facepyramid.errors import InputError
from facepyramid.inference.detection.alignment import Aligner, Stage
from facepyramid.inference.detection.detections import Detection, Detections, log_odds
from facepyramid.inference.detection.eyes import EyeStage
from facepyramid.inference.detection.search import PyramidSearch, Tile
from facepyramid.inference.methods.base import Method
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.engine import Engine, has_iterations, shared_onnx_engine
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
        self._likelihood = Aligner(
            engine, model, "likelihood", settings.calibration, settings.hopeless_logit
        )
        self._ascent, self._screen = _ascent(model, options), None
        self._settles = screen_settles(model) and not self._ascent
        if "screen" in model.parts:
            calibration = settings.screen_calibration
            self._screen = Aligner(engine, model, "screen", calibration, self._screen_logit)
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
        if self._screen and len(found):
            found = self._screened(self._screen.step(pictures, found)[0], known)
            if self._settles:  # Those that are left meet their doubles as they climb.
                found = self._screened(self._screen(pictures, found), known)
            else:
                found.sigma = None  # An ascent would take it as a prior.
        found = self._judged(pictures, found, mirrored=True)
        return self.faces(pictures, found, least_logit, known)

    def align(
        self, pictures: Sequence[Picture], starts: Detections, mirrored: bool = True
    ) -> Detections:
        if self._screen and self._settles:
            starts = self._screen(pictures, starts)
        return self._judged(pictures, starts, mirrored)

    def _screened(self, found: Detections, known: Sequence[Detection]) -> Detections:
        found = found.where(found.logit > self._screen_logit)
        return self.distinct(found, self.settings.screen_iou, known)

    def _judged(self, pictures: Sequence[Picture], found: Detections, mirrored: bool) -> Detections:
        """The likelihood's reading of all that the screen has not settled."""
        doubtful = (found.logit < self.settings.settled_logit).nonzero()[0]
        if not self._settles or len(doubtful) == len(found):
            return self._read(pictures, found, mirrored)
        if len(doubtful):
            found[doubtful] = self._read(pictures, found[doubtful], mirrored)
        return found

    def _read(self, pictures: Sequence[Picture], starts: Detections, mirrored: bool) -> Detections:
        if self._ascent and len(starts):
            ends = self._ascent(pictures, starts)
            found, is_far = self._likelihood.step(pictures, ends)
            found.centre, found.axis = ends.centre, ends.axis
            # A score holds only where its network finds itself aligned, and a climb can stall.
            if self.options.likelihood is None:
                found = self._likelihood.climb(pictures, found, is_far)
        else:
            found = self._likelihood(pictures, starts)
        return self._likelihood.reconsider(pictures, found) if mirrored else found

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
        return list(self._method.align([frame], Detections.of(expected), mirrored=False))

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


def screen_settles(model: Model) -> bool:
    """Whether the model has a screen that says all that its likelihood does."""
    heads = {name: part["network"].get("heads") for name, part in model.parts.items()}
    return heads.get("screen") is not None and heads["screen"] == heads["likelihood"]


def _engine(model: Model, options: Options) -> Engine:
    own = model.parts["proposer"]["network"]["steps"]
    other = None if options.iterations == own else options.iterations
    climbs_module = options.ascent == "autograd" and options.likelihood is None
    needs_modules = options.device != "cpu" or climbs_module
    if not needs_modules and (not other or has_iterations(model.read("proposer.onnx"))):
        return shared_onnx_engine(model, options.threads, other)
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
