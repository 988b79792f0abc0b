"""Batches of training examples, each made from the corpus and a batch number alone."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from facepyramid.data.augment.cutting import Cutter, DeviceCutter
from facepyramid.data.augment.occlusion import Occluders
from facepyramid.data.augment.photometry import Degraded, backlight, degrade
from facepyramid.data.augment.tensors import on, some
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.pose import Points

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
    strength: float = field(default=1.0, kw_only=True)  # of the other changes of light and camera
    grey: float = field(default=0.2, kw_only=True)  # the share that loses its colour
    backlit: float = field(
        default=0.05, kw_only=True
    )  # the share of dark heads before bright walls

    def __post_init__(self) -> None:
        self.cutter = Cutter(self.corpus)

    def move_to(self, device: torch.device) -> None:
        if device != self.cutter.device:
            self.cutter = DeviceCutter(self.corpus, device)

    def hinder(
        self, rng: np.random.Generator, pictures: Tensor, centres: Points, axes: Points
    ) -> tuple[np.ndarray, Occluders]:
        """Cover some of the faces and put some against the light, in place. Poses are in pixels
        from the pictures' middles. Returns which pictures were covered, and by what."""
        covered, dimmed = (some(rng, len(pictures), each) for each in (self.occluded, self.backlit))
        occluders = Occluders.over(rng, centres[covered], axes[covered])
        if len(chosen := on(pictures.device, covered)):
            pictures[chosen] = occluders.paint(rng, self.cutter, pictures[chosen])
        if len(chosen := on(pictures.device, dimmed)):
            pictures[chosen] = backlight(rng, pictures[chosen], centres[dimmed], axes[dimmed])
        return covered, occluders

    def degraded(self, rng: np.random.Generator, pictures: Tensor) -> Degraded:
        return degrade(rng, pictures, self.blur, self.grey, self.strength)

    def batch(self, labels: dict[str, np.ndarray]) -> Batch:
        device = self.cutter.device
        return {name: on(device, values.astype(np.float32)) for name, values in labels.items()}


def as_xy(points: np.ndarray) -> Tensor:
    """Complex (...) -> float32 (..., 2)."""
    return torch.view_as_real(torch.from_numpy(points.astype(np.complex64)))
