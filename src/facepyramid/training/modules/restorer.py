"""Training the restorer: the squared difference from the clean picture, after every iteration."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from facepyramid.data.datasets.examples import Batch
from facepyramid.pyramid import Restorer
from facepyramid.training.modules.part import Metrics
from facepyramid.training.modules.unrolled import UnrolledTraining, error_over_time

_LONGER_EVERY = 4


class RestorerTraining(UnrolledTraining):
    """So that the activity settles, every `_LONGER_EVERY`th step unrolls half of its batch twice as
    far as the network's own iterations."""

    network: Restorer

    def shared_step(self, batch: Batch) -> Metrics:
        own = self.network.steps
        is_longer = not self.training or self.global_step % _LONGER_EVERY == 0
        if is_longer and self.training:
            batch = {name: values[::2] for name, values in batch.items()}
        restored = self.network(batch["damaged"], 2 * own if is_longer else own)
        squares = (restored - batch["clean"]).square()
        return error_over_time(squares.mean((1, 2, 3)).unbind()) | {
            "psnr": psnr(squares[own - 1]),
            "psnr_covered": psnr(squares[own - 1][batch["covered"]]),
        }

    def tiles(self, batch: Batch, iterations: Sequence[int]) -> dict[int | str, Tensor]:
        restored = self.network(batch["damaged"], max(iterations))
        columns: dict[Any, Tensor] = {"input": batch["damaged"]}
        columns |= {t: restored[t - 1] for t in iterations} | {"clean": batch["clean"]}
        return {name: each[:, None] for name, each in columns.items()}


def psnr(squares: Tensor) -> Tensor:
    """The peak signal-to-noise ratio in decibels, of squared differences between 0 and 1."""
    return -10 * squares.mean().log10()
