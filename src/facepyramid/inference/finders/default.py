"""The default chain: the pyramid proposes, FPGA aligns, and the eye refiner finds the pupils."""

import itertools
from collections.abc import Callable, Iterable, Sequence

from facepyramid.inference.alignment import Aligner, Estimate, Priors
from facepyramid.inference.engine import Engine, OnnxEngine
from facepyramid.inference.finders.base import Finder, Item, Result, distinct_starts
from facepyramid.inference.lockstep import Lockstep
from facepyramid.inference.model import Model
from facepyramid.inference.options import Options
from facepyramid.inference.search import Proposal, PyramidSearch
from facepyramid.media.grey import GreyPicture
from facepyramid.pose import Pose

_PICTURES_AT_ONCE = 32


class DefaultFinder(Finder):
    def __init__(self, options: Options, model: Model) -> None:
        super().__init__(options)
        engine: Engine
        ascent, self._lockstep = None, None
        if options.device == "cpu" and options.ascent != "autograd":
            engine = OnnxEngine(model, options.threads)
        else:
            from facepyramid.inference.torch_engine import TorchEngine

            engine = modules = TorchEngine(model, options.device)
            if options.device != "cpu":
                engine = self._lockstep = Lockstep(modules)
            ascent = modules.ascend if options.ascent == "autograd" else None
        self._search, self._aligner = PyramidSearch(engine, model), Aligner(engine, model, ascent)

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        if not self._lockstep:
            return super().each(work, items)
        results, items = [], iter(items)
        while batch := list(itertools.islice(items, _PICTURES_AT_ONCE)):
            results += self._lockstep.map(work, batch)
        return results

    def find(
        self, picture: GreyPicture, reach: float, known: Sequence[Pose] = ()
    ) -> list[Estimate]:
        proposals = self._search.everywhere(picture, reach, self.options.max_roll)
        return self._confirm(picture, proposals, known)

    def align(
        self, picture: GreyPicture, starts: Sequence[Pose], priors: Priors | None = None
    ) -> list[Estimate]:
        return self._aligner.align(picture, starts, priors)

    def recover(
        self, frame: GreyPicture, lost: Sequence[Pose], known: Sequence[Pose]
    ) -> list[Estimate]:
        proposals = [each for pose in lost for each in self._search.near(frame, pose)]
        return self._confirm(frame, proposals, known)

    def refine_eyes(self, picture: GreyPicture, estimates: Sequence[Estimate]) -> None:
        self._aligner.refine_eyes(picture, estimates)

    def _confirm(
        self, picture: GreyPicture, proposals: list[Proposal], known: Sequence[Pose]
    ) -> list[Estimate]:
        estimates = self.align(picture, distinct_starts(proposals, known))
        return self.faces(picture, [self._aligner.reconsider(picture, e) for e in estimates], known)
