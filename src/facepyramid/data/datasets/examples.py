"""Batches of training examples, each made from the corpus and a batch number alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from facepyramid.data.augment.cutting import Cutter, DeviceCutter
from facepyramid.data.datasets.corpus import Corpus

Batch = dict[str, Tensor]


@dataclass(eq=False)
class Examples(Dataset[Batch], ABC):
    """An endless sequence of batches. Batch n is always the same, so a run can resume anywhere."""

    corpus: Any
    batch_size: int
    seed: int

    def __getitem__(self, number: int) -> Batch:
        return self.draw(np.random.default_rng([self.seed, number]))

    def move_to(self, device: torch.device) -> None:
        """Make the examples there from now on, if this kind can be."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Batch: ...


@dataclass(eq=False)
class Crops(Examples):
    """Square examples, cut at random from a corpus and degraded."""

    corpus: Corpus
    size: int  # an example's side in pixels
    occluded: float  # the share of examples that are partly covered
    blur: float  # the widest blur's standard deviation in pixels

    def __post_init__(self) -> None:
        self.cutter = Cutter(self.corpus)

    def move_to(self, device: torch.device) -> None:
        if device != self.cutter.device:
            self.cutter = DeviceCutter(self.corpus, device)


def as_xy(points: np.ndarray) -> Tensor:
    """Complex (...) -> float32 (..., 2)."""
    return torch.view_as_real(torch.from_numpy(points.astype(np.complex64)))
