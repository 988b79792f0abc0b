"""Batches of training examples, each made from the corpus and a batch number alone."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from facepyramid.data.corpus import Corpus

Batch = dict[str, Tensor]


class Examples(Dataset[Batch], ABC):
    """An endless sequence of batches. Batch n is always the same, so a run can resume anywhere."""

    def __init__(self, corpus: Corpus, batch_size: int, seed: int) -> None:
        self.corpus, self.batch_size, self.seed = corpus, batch_size, seed

    def __getitem__(self, number: int) -> Batch:
        return self.draw(np.random.default_rng([self.seed, number]))

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Batch: ...


def as_xy(points: np.ndarray) -> Tensor:
    """Complex (...) -> float32 (..., 2)."""
    return torch.view_as_real(torch.from_numpy(points.astype(np.complex64)))
