"""What `Detector` and `Tracker` ask of a model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from facepyramid.face import Face
from facepyramid.inference.alignment import Estimate, Priors
from facepyramid.inference.options import Options
from facepyramid.inference.places import Places
from facepyramid.inference.search import Proposal
from facepyramid.inference.tracks import Track
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import BROW_TO_CHIN, Pose

Posed = TypeVar("Posed", Proposal, Estimate)
Item = TypeVar("Item")
Result = TypeVar("Result")

# Proposals this close, in eye distances, would climb to the same pose.
_SAME_PROPOSAL = 0.35


class Finder(ABC):
    # A model that does not follow faces searches every frame, and the face list only gives ids.
    follows = True

    def __init__(self, options: Options) -> None:
        self.options = options

    @abstractmethod
    def find(self, picture: Picture, reach: float, known: Sequence[Pose] = ()) -> list[Estimate]:
        """The faces in the picture other than the `known` ones, surest first."""

    @abstractmethod
    def align(
        self, picture: Picture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        """The most face-like pose near each start."""

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """As `map`, for work that uses this finder."""
        return list(map(work, items))

    def prepared(self, picture: Picture, thumbnail: Pixels | None = None) -> Picture:
        """The picture as the other methods are to be given it."""
        return picture

    def watch(self, frame: Picture, reach: float, known: Sequence[Pose]) -> list[Estimate]:
        """As `find`, in the next frame of a video."""
        return self.find(frame, reach, known)

    def follow(self, frame: Picture, tracks: Sequence[Track]) -> list[Estimate]:
        """Each track's face in the next frame."""
        priors = [track.expectation() for track in tracks]
        return self.align(frame, [prior.pose for prior in priors], priors)

    def recover(
        self, frame: Picture, lost: Sequence[Pose], known: Sequence[Pose]
    ) -> list[Estimate]:
        """As `find`, but only about the `lost` poses."""
        return []

    def refine_eyes(self, picture: Picture, estimates: Sequence[Estimate]) -> None:  # noqa: B027
        """Place each estimate's eyes precisely, if the model can."""

    def reset(self) -> None:  # noqa: B027
        """Forget the frames so far."""

    def faces(
        self, picture: Picture, estimates: Iterable[Estimate], known: Sequence[Pose]
    ) -> list[Estimate]:
        """The estimates that count as faces, one a place, surest first."""
        accepted = [each for each in estimates if self.accepts(each.logit, each.pose, picture)]
        return _surest(accepted, Places(known))

    def accepts(self, logit: float, pose: Pose, picture: Picture) -> bool:
        x, y = pose.centre.real, pose.centre.imag
        inside = -0.5 <= x <= picture.width - 0.5 and -0.5 <= y <= picture.height - 0.5
        return inside and self.is_sure(logit)

    def is_sure(self, logit: float) -> bool:
        return probability(logit) >= self.options.min_confidence


def probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def face_of(
    points: Sequence[complex], logit: float, size: tuple[int, int], id: int | None = None
) -> Face:
    edges = BROW_TO_CHIN.box(Pose.fit(points[0], points[1], (points[3] + points[4]) / 2))
    left, top, right, bottom = (
        min(max(edge, 0.0), length - 1.0) for edge, length in zip(edges, size * 2, strict=True)
    )
    return Face(tuple(points), probability(logit), (left, top, right - left, bottom - top), id)


def distinct_starts(proposals: Iterable[Proposal], known: Sequence[Pose]) -> list[Pose]:
    """Where to climb from: neither twice from one place, nor from a `known` face."""
    places = Places(known, _SAME_PROPOSAL, same_scale=True)
    return [proposal.pose for proposal in _surest(proposals, places)]


def _surest(candidates: Iterable[Posed], places: Places) -> list[Posed]:
    """The surest candidate at each free place, surest first."""
    ranked = sorted(candidates, key=lambda each: -each.logit)
    return [each for each in ranked if places.take(each.pose)]
