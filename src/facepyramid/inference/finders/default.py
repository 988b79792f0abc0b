"""The default chain: the pyramid proposes, FPGA aligns, and the refiner places the eyes."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Sequence

from facepyramid.inference.alignment import Aligner, Estimate, Priors
from facepyramid.inference.changes import Changes
from facepyramid.inference.finders.base import Finder, Item, Result, distinct_starts
from facepyramid.inference.lockstep import Lockstep
from facepyramid.inference.options import Options
from facepyramid.inference.places import Places
from facepyramid.inference.runtime.engine import Engine, OnnxEngine
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.search import Proposal, PyramidSearch
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose

_PICTURES_AT_ONCE = 32
_LIKELY, _PLAUSIBLE, _FAINT = 0.0, -1.1, -2.0  # proposals' logits
_BLURRED = 16  # pixels between the eyes, under which a real face's proposal is often faint
_SMALL, _CLOSER = 1.1, 0.7  # times the reach
_LAST_TRIES = 2  # faint proposals, in a picture that seems to have no face
_UNLIKELY = 1.5  # by which a face's logit must be higher where the proposer disagrees
_SURE = 8.0  # a face's logit
# A video gives each false face many chances, so a track needs this much more of a logit to start.
_REPEATED_SEARCH = 1.0


class DefaultFinder(Finder):
    def __init__(self, options: Options, model: Model) -> None:
        super().__init__(options)
        engine: Engine
        ascent, self._lockstep = None, None
        if options.device == "cpu" and options.ascent != "autograd":
            engine = OnnxEngine(model, options.threads)
        else:
            from facepyramid.inference.runtime.torch_engine import TorchEngine

            engine = modules = TorchEngine(model, options.device)
            if options.device != "cpu":
                engine = self._lockstep = Lockstep(modules)
            ascent = modules.ascend if options.ascent == "autograd" else None
        self._search = PyramidSearch(engine, model, _PLAUSIBLE)
        self._keen_search = PyramidSearch(engine, model, _FAINT)
        self._aligner = Aligner(engine, model, ascent)
        self.reset()

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        if not self._lockstep:
            return super().each(work, items)
        results, items = [], iter(items)
        while batch := list(itertools.islice(items, _PICTURES_AT_ONCE)):
            results += self._lockstep.map(work, batch)
        return results

    def prepared(self, picture: Picture, thumbnail: Pixels | None = None) -> Picture:
        return picture.brightened(picture.thumbnail((16, 12)) if thumbnail is None else thumbnail)

    def find(self, picture: Picture, reach: float, known: Sequence[Pose] = ()) -> list[Estimate]:
        search, max_roll = self._keen_search, self.options.max_roll
        proposals = search.everywhere(picture, reach, max_roll)
        found = self._confirm(picture, [p for p in proposals if not _is_faint(p)], known)
        if not found:
            best = heapq.nlargest(_LAST_TRIES, filter(_is_faint, proposals), lambda p: p.logit)
            return self._confirm(picture, best, known)
        # The faces of a group are of about one size. Where some are near the default reach, more
        # lie just under it.
        if not self.options.min_eye_distance and any(e.pose.scale < _SMALL * reach for e in found):
            closer = search.everywhere(picture, _CLOSER * reach, max_roll, passes=1)
            found += self._confirm(picture, closer, [*known, *(each.pose for each in found)])
        return sorted(found, key=lambda each: -each.logit)

    def watch(self, frame: Picture, reach: float, known: Sequence[Pose]) -> list[Estimate]:
        if not (area := self._changes.area(frame, reach)):
            return []
        proposals = self._search.everywhere(frame, reach, self.options.max_roll, area=area)
        found = self._confirm(frame, proposals, known)
        return [each for each in found if self.is_sure(each.logit - _REPEATED_SEARCH)]

    def reset(self) -> None:
        self._changes = Changes()

    def align(
        self, picture: Picture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        return self._aligner.align(picture, starts, priors)

    def recover(
        self, frame: Picture, lost: Sequence[Pose], known: Sequence[Pose]
    ) -> list[Estimate]:
        proposals = [each for pose in lost for each in self._search.near(frame, pose)]
        return self._confirm(frame, proposals, known)

    def refine_eyes(self, picture: Picture, estimates: Sequence[Estimate]) -> None:
        self._aligner.refine_eyes(picture, estimates)

    def _confirm(
        self, picture: Picture, proposals: list[Proposal], known: Sequence[Pose]
    ) -> list[Estimate]:
        """The likely proposals go first, since many of the others are parts of their faces."""
        found: list[Estimate] = []
        for is_likely in (True, False):
            taken = [*known, *(each.pose for each in found)]
            places = Places(taken)
            own = [
                p for p in proposals if (p.logit > _LIKELY) == is_likely and places.is_free(p.pose)
            ]
            if own:
                estimates = self.align(picture, distinct_starts(own, ()))
                estimates = [self._aligner.reconsider(picture, each) for each in estimates]
                # Nostrils and a mouth can pass for a face's eyes and nose.
                apart = [e for e in estimates if e.logit > _SURE or not places.hides_eyes(e.pose)]
                sure = [e for e in apart if is_likely or self.is_sure(e.logit - _UNLIKELY)]
                found += self.faces(picture, sure, taken)
        return sorted(found, key=lambda each: -each.logit)


def _is_faint(proposal: Proposal) -> bool:
    return proposal.logit <= _PLAUSIBLE and proposal.pose.scale > _BLURRED
