"""Mining false faces while the likelihood trains."""

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.views import Views, complex_normal
from facepyramid.data.datasets.corpus import Corpus

_HARD_LOGIT = -2.0
_JITTER = 0.06
# A step may not roll a view further: an upside-down face must not be turned upright.
_MAX_TURN = 0.3


class HardNegatives:
    """The latest `capacity` faceless views that the network took for faces.

    A view is kept where the network's own Gauss-Newton step would move it, so replaying views
    climbs to the false maxima that FPGA would reach at run time.
    """

    def __init__(self, capacity: int) -> None:
        self.pictures = np.zeros(capacity, np.int64)
        self.frames = np.zeros((capacity, 3), complex)  # centre, right, down
        self.added = 0

    def draw(self, rng: np.random.Generator, count: int) -> Views:
        count = min(count, self.added)
        chosen = rng.integers(min(max(self.added, 1), len(self.pictures)), size=count)
        views = Views(self.pictures[chosen], *self.frames[chosen].T)
        return views.moved(
            _JITTER * complex_normal(rng, count), _JITTER * complex_normal(rng, count)
        )

    def offer(self, views: Views, logits: Tensor, misalignment: Tensor, corpus: Corpus) -> None:
        """Keep the hard ones of `views`, given what the network said of them."""
        turn, shift = misalignment.detach().cpu().double().numpy().view(complex).T
        views = views.moved(turn.real + 1j * turn.imag.clip(-_MAX_TURN, _MAX_TURN), shift)
        unit = abs(views.down)
        faceless = (views.picture < corpus.background_count) | (views.down.imag < -0.5 * unit)
        is_hard = logits.detach().cpu().numpy() > _HARD_LOGIT
        hard = views[faceless & is_hard & (unit > 4) & (unit < 100)]
        hard = hard[~_on_a_face(hard, corpus)]  # Upside-down faces would crowd out all else.
        slots = (self.added + np.arange(len(hard))) % len(self.pictures)
        self.pictures[slots] = hard.picture
        self.frames[slots] = np.stack([hard.centre, hard.right, hard.down], 1)
        self.added += len(hard)

    def state_dict(self) -> dict[str, Tensor]:
        return {name: torch.tensor(value) for name, value in vars(self).items()}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.pictures, self.frames = state["pictures"].cpu().numpy(), state["frames"].cpu().numpy()
        self.added = int(state["added"])


def _on_a_face(views: Views, corpus: Corpus) -> np.ndarray:
    on_a_face = np.zeros(len(views), bool)
    for n, faces in enumerate(map(corpus.faces_in, views.picture)):
        scales = abs(corpus.axes[faces])
        near = abs(corpus.centres[faces] - views.centre[n]) < scales
        on_a_face[n] = (near & (abs(np.log(abs(views.down[n]) / scales)) < 0.7)).any()
    return on_a_face
