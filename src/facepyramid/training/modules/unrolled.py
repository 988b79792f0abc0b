"""Training a pyramid by backpropagation through time (Behnke, section 3.2)."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor

from facepyramid.data.datasets.examples import Batch
from facepyramid.pyramid import Pyramid
from facepyramid.training.modules.part import Metrics, Part
from facepyramid.training.tensorboard.drawings import Cases, marked

_LARGEST_WEIGHT = 10


class UnrolledTraining(Part):
    """A part whose network has a `pyramid`, which it unrolls for `steps` iterations."""

    def compile_network(self, mode: str) -> None:
        cast(Pyramid, self.network.pyramid).compile(mode=mode)

    def cases(self, batch: Batch, iterations: int | None = None) -> Cases | None:
        """After this many iterations, or else the network's own."""
        return None

    def tiles(self, batch: Batch, iterations: Sequence[int]) -> dict[int | str, Tensor]:
        """For TensorBoard: (N, 1 or 3, H, W) pictures from 0 to 1, under the number of the
        iteration that they show, or else under a name."""
        return {t: marked(cases) for t in iterations if (cases := self.cases(batch, t))}

    def mean_count(self, count: Tensor) -> Tensor:
        """What to divide a summed error by, so that the processes' mean is the mean over all."""
        return self.trainer.strategy.reduce(count) if self.training else count


def error_over_time(errors: Sequence[Tensor]) -> Metrics:
    """The paper's E as the `loss`: the error after iteration t has weight t, up to 10."""
    weights = [min(t, _LARGEST_WEIGHT) for t in range(1, len(errors) + 1)]
    weighted = sum(weight * error for weight, error in zip(weights, errors, strict=True))
    metrics = {f"error_at_{t}": error for t, error in enumerate(errors, 1)}
    return metrics | {"loss": torch.as_tensor(weighted / sum(weights))}
