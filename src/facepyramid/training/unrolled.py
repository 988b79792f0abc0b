"""Training a pyramid by backpropagation through time (Behnke, section 3.2)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from facepyramid.data.examples import Batch
from facepyramid.pyramid import keep_signs
from facepyramid.training.part import Metrics, Part
from facepyramid.training.working_set import WorkingSet

_LARGEST_WEIGHT = 10


class UnrolledTraining(Part):
    """With a `working_set`, as Rprop needs, a batch only supplies that set's fresh examples.
    While `signed`, the weights are put back to their allowed signs after every step."""

    def __init__(
        self, working_set: WorkingSet | None = None, signed: bool = True, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        self.working_set, self.signed = working_set, signed

    def training_step(self, batch: Batch) -> Tensor:
        if self.working_set:
            batch = self.working_set.advance(batch, self.global_step / self.steps)
        return super().training_step(batch)

    def optimizer_step(self, *arguments: Any, **keywords: Any) -> None:
        super().optimizer_step(*arguments, **keywords)
        if self.signed:
            keep_signs(self.network)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.working_set:
            checkpoint["working_set"] = self.working_set.examples

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if self.working_set:
            self.working_set.examples = checkpoint["working_set"]


def error_over_time(errors: Sequence[Tensor]) -> Metrics:
    """The paper's E as the `loss`: the error after iteration t has weight t, up to 10."""
    weights = [min(t, _LARGEST_WEIGHT) for t in range(1, len(errors) + 1)]
    weighted = sum(weight * error for weight, error in zip(weights, errors, strict=True))
    metrics = {f"error_at_{t}": error for t, error in enumerate(errors, 1)}
    return metrics | {"loss": torch.as_tensor(weighted / sum(weights))}
