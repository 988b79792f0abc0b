"""Mining misjudged patches while the likelihood trains."""

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.views import Views
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.datasets.examples import Batch

_HARD = 0.15  # by how much the probability must miss its target
# A replayed patch is kept again only this often, or wrong labels would fill the memory.
_KEPT_AGAIN = 0.5
_JITTER = 0.06
# A step may not roll a view further: an upside-down face must not be turned upright.
_MAX_TURN = 0.3
_UNITS = 3, 200  # pixels


class HardExamples:
    """The latest `capacity` views that the network misjudged, each the likelier the worse it was.

    A false face is kept where the network's own Gauss-Newton step would move it, so replaying
    climbs to the false maxima that FPGA would reach at run time.
    """

    def __init__(self, capacity: int) -> None:
        self.pictures = np.zeros(capacity, np.int64)
        self.frames = np.zeros((capacity, 3), complex)  # centre, right, down
        self.added = 0

    def draw(self, rng: np.random.Generator, count: int) -> Views:
        held = min(self.added, len(self.pictures))
        chosen = rng.integers(max(held, 1), size=count if held else 0)
        return Views(self.pictures[chosen], *self.frames[chosen].T).jittered(rng, _JITTER)

    def offer(
        self,
        rng: np.random.Generator,
        batch: Batch,
        output: dict[str, Tensor],
        fresh: int,
        corpus: Corpus,
    ) -> None:
        """Keep the hard ones of a batch of `FacePatches`, whose first `fresh` are not replays."""
        errors = output["face_logit"].sigmoid() - batch["face"][:, None]
        columns = errors, output["misalignment"], batch["frames"].flatten(1)
        values = torch.cat(columns, 1).detach().cpu().double().numpy()
        excess, (turn, shift, *frames) = values[:, 0], values[:, 1:].copy().view(complex).T
        turn, is_false = turn.real + 1j * turn.imag.clip(-_MAX_TURN, _MAX_TURN), excess > 0
        views = Views(batch["pictures"].cpu().numpy(), *frames)
        views = views.moved(turn * is_false, shift * is_false)

        chance = (abs(excess) / (2 * _HARD)).clip(max=1) * (abs(excess) > _HARD)
        chance[fresh:] *= _KEPT_AGAIN
        unit = abs(views.down)
        # Where faces may be unlabelled, only an upside-down view is sure to be false.
        is_known = corpus.is_complete[views.picture] | ~is_false | (views.down.imag < -unit / 2)
        is_sized = (unit > _UNITS[0]) & (unit < _UNITS[1])
        hard = views[(rng.random(len(views)) < chance) & is_known & is_sized]
        slots = (self.added + np.arange(len(hard))) % len(self.pictures)
        self.pictures[slots] = hard.picture
        self.frames[slots] = np.stack([hard.centre, hard.right, hard.down], 1)
        self.added += len(hard)

    def state_dict(self) -> dict[str, Tensor]:
        return {name: torch.tensor(value) for name, value in vars(self).items()}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.pictures, self.frames = state["pictures"].cpu().numpy(), state["frames"].cpu().numpy()
        self.added = int(state["added"])
