"""The localiser's examples from labelled video."""

import numpy as np

from facepyramid.data.datasets.examples import Batch
from facepyramid.data.datasets.sequences import Sequences
from facepyramid.errors import InputError


class Footage(Sequences):
    """Stretches of `length` successive frames, each of which has its one face labelled."""

    def __post_init__(self) -> None:
        super().__post_init__()
        breaks = np.cumsum(~self.corpus.follows)
        self._firsts = np.flatnonzero(
            breaks[self.length - 1 :] == breaks[: 1 - self.length or None]
        )
        if not len(self._firsts):
            raise InputError(
                f"examples.length: no video has {self.length} successive frames with one face each"
            )
        self.count = len(self._firsts)

    def _render(self, rng: np.random.Generator, variants: np.ndarray) -> Batch:
        pictures = self._firsts[variants, None] + np.arange(self.length)
        return self._batch(rng, pictures, np.zeros(pictures.shape, complex))
