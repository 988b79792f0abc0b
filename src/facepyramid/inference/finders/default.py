"""The default chain: the pyramid proposes, FPGA aligns, and the eye refiner finds the pupils."""

from collections.abc import Sequence

from facepyramid.inference.alignment import Aligner, Estimate, Priors
from facepyramid.inference.engine import Engine, OnnxEngine
from facepyramid.inference.finders.base import Finder, distinct_starts
from facepyramid.inference.model import Model
from facepyramid.inference.options import Options
from facepyramid.inference.search import Proposal, PyramidSearch
from facepyramid.media.grey import GreyPicture
from facepyramid.pose import Pose


class DefaultFinder(Finder):
    def __init__(self, options: Options, model: Model) -> None:
        super().__init__(options)
        engine: Engine
        ascent = None
        if options.device == "cpu" and options.ascent != "autograd":
            engine = OnnxEngine(model, options.threads)
        else:
            from facepyramid.inference.torch_engine import TorchEngine

            engine = modules = TorchEngine(model, options.device)
            ascent = modules.ascend if options.ascent == "autograd" else None
        self._search, self._aligner = PyramidSearch(engine, model), Aligner(engine, model, ascent)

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
