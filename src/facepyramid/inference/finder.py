"""The chain that `Detector` and `Tracker` share: proposals, FPGA, one estimate a face."""

import bisect
import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from facepyramid.inference.alignment import Aligner, Estimate
from facepyramid.inference.engine import Engine, OnnxEngine
from facepyramid.inference.model import Model
from facepyramid.inference.options import Options
from facepyramid.inference.search import Proposal, Search
from facepyramid.media.grey import GreyPicture
from facepyramid.pose import SAME_FACE_DISTANCE, Pose

Posed = TypeVar("Posed", Proposal, Estimate)

# Proposals this close, in eye distances, would climb to the same pose.
_SAME_PROPOSAL = 0.45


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
        proposals = _distinct(proposals, known, _SAME_PROPOSAL, same_scale=True)
        estimates = self.aligner.align(picture, [proposal.pose for proposal in proposals])
        faces = [each for each in estimates if self.accepts(each.logit, each.pose, picture)]
        return _distinct(faces, known, SAME_FACE_DISTANCE, same_scale=False)

    def accepts(self, logit: float, pose: Pose, picture: GreyPicture) -> bool:
        x, y = pose.centre.real, pose.centre.imag
        inside = -0.5 <= x <= picture.width - 0.5 and -0.5 <= y <= picture.height - 0.5
        return inside and probability(logit) >= self.options.min_confidence


def probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def _distinct(
    candidates: Iterable[Posed], known: Sequence[Pose], distance: float, same_scale: bool
) -> list[Posed]:
    """The surest of each group of candidates that lie within `distance` of one another."""
    by_x = sorted(known, key=_x)  # so that a crowd is not compared pair by pair
    largest = max((pose.scale for pose in known), default=0.0)
    kept = []
    for candidate in sorted(candidates, key=lambda each: -each.logit):
        pose = candidate.pose
        largest = max(largest, pose.scale)
        first = bisect.bisect_left(by_x, _x(pose) - distance * largest, key=_x)
        last = bisect.bisect_right(by_x, _x(pose) + distance * largest, key=_x)
        if not any(
            pose.overlaps(other, distance)
            and (not same_scale or abs(pose.axis / other.axis - 1) < distance)
            for other in by_x[first:last]
        ):
            bisect.insort(by_x, pose, key=_x)
            kept.append(candidate)
    return kept


def _x(pose: Pose) -> float:
    return pose.centre.real
