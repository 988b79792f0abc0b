"""Training a pyramid by backpropagation through time (Behnke, section 3.2)."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from facepyramid.data.datasets.examples import Batch
from facepyramid.errors import InputError
from facepyramid.pyramid import Pyramid, keep_signs
from facepyramid.training.modules.part import Metrics, Part
from facepyramid.training.optim.working_set import WorkingSet

_LARGEST_WEIGHT = 10


class UnrolledTraining(Part):
    """With a `working_set`, as Rprop needs, a batch only supplies that set's fresh examples.
    Several processes then share out the one set, so that Rprop steps by its whole gradient.
    While `signed`, the weights are put back to their allowed signs after every step."""

    def __init__(
        self, working_set: WorkingSet | None = None, signed: bool = True, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self.working_set, self.signed = working_set, signed
        self.shares_batches = working_set is not None

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if self.working_set and self.trainer.world_size > min(
            self.working_set.first, self.examples.batch_size
        ):
            raise InputError("module.working_set.first: each process needs at least one example")

    def compile_network(self, mode: str) -> None:
        cast(Pyramid, self.network.pyramid).compile(mode=mode)

    def training_step(self, batch: Batch) -> Tensor:
        if self.working_set:
            batch = self.working_set.advance(batch, self.global_step / self.loop.steps)
            own = slice(self.global_rank, None, self.trainer.world_size)
            batch = {name: values[own] for name, values in batch.items()}
        return super().training_step(batch)

    def mean_count(self, count: Tensor) -> Tensor:
        """What to divide a summed error by, so that the processes' mean is the mean over all."""
        return self.trainer.strategy.reduce(count) if self.training else count

    def optimizer_step(self, *arguments: Any, **keywords: Any) -> None:
        super().optimizer_step(*arguments, **keywords)
        if self.signed:
            keep_signs(self.network)

    def memory(self) -> dict[str, Any]:
        return {"working_set": self.working_set.examples} if self.working_set else {}

    def recall(self, memory: dict[str, Any]) -> None:
        if self.working_set:
            self.working_set.examples = memory["working_set"]


def error_over_time(errors: Sequence[Tensor]) -> Metrics:
    """The paper's E as the `loss`: the error after iteration t has weight t, up to 10."""
    weights = [min(t, _LARGEST_WEIGHT) for t in range(1, len(errors) + 1)]
    weighted = sum(weight * error for weight, error in zip(weights, errors, strict=True))
    metrics = {f"error_at_{t}": error for t, error in enumerate(errors, 1)}
    return metrics | {"loss": torch.as_tensor(weighted / sum(weights))}
