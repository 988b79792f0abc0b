"""The chain that `Detector` and `Tracker` share: proposals, FPGA, one estimate a face."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from facepyramid.inference.alignment import Aligner, Estimate
from facepyramid.inference.engine import Engine, OnnxEngine
from facepyramid.inference.model import Model
from facepyramid.inference.options import Options
from facepyramid.inference.places import Places
from facepyramid.inference.search import Proposal, Search
from facepyramid.media.grey import GreyPicture
from facepyramid.pose import Pose

Posed = TypeVar("Posed", Proposal, Estimate)

# Proposals this close, in eye distances, would climb to the same pose.
_SAME_PROPOSAL = 0.35


class Finder:
    def __init__(self, options: Options) -> None:
        self.options = options
        model, ascent = Model.open(options.model), None
        engine: Engine
        if options.device == "cpu" and options.ascent == "gauss_newton":
            engine = OnnxEngine(model, options.threads)
        else:
            from facepyramid.inference.torch_engine import TorchEngine

            engine = modules = TorchEngine(model, options.device)
            ascent = modules.ascend if options.ascent == "autograd" else None
        self.search, self.aligner = Search(engine, model), Aligner(engine, model, ascent)

    def find(
        self, picture: GreyPicture, reach: float, known: Sequence[Pose] = ()
    ) -> list[Estimate]:
        """The faces in the picture other than the `known` ones, surest first."""
        proposals = self.search.everywhere(picture, reach, self.options.max_roll)
        return self.confirm(picture, proposals, known)

    def confirm(
        self, picture: GreyPicture, proposals: list[Proposal], known: Sequence[Pose]
    ) -> list[Estimate]:
        proposals = _surest(proposals, Places(known, _SAME_PROPOSAL, same_scale=True))
        estimates = self.aligner.align(picture, [proposal.pose for proposal in proposals])
        estimates = [self.aligner.reconsider(picture, each) for each in estimates]
        faces = [each for each in estimates if self.accepts(each.logit, each.pose, picture)]
        return _surest(faces, Places(known))

    def accepts(self, logit: float, pose: Pose, picture: GreyPicture) -> bool:
        x, y = pose.centre.real, pose.centre.imag
        inside = -0.5 <= x <= picture.width - 0.5 and -0.5 <= y <= picture.height - 0.5
        return inside and self.is_sure(logit)

    def is_sure(self, logit: float) -> bool:
        return probability(logit) >= self.options.min_confidence


def probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _surest(candidates: Iterable[Posed], places: Places) -> list[Posed]:
    """The surest candidate at each free place, surest first."""
    ranked = sorted(candidates, key=lambda each: -each.logit)
    return [each for each in ranked if places.take(each.pose)]
