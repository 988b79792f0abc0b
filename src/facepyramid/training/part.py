"""What the Lightning modules of a model's three parts share."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.utils.data import DataLoader

from facepyramid.data.examples import Batch, Examples
from facepyramid.errors import InputError
from facepyramid.training.drawings import Cases
from facepyramid.training.rprop import ScaledRprop

Metrics = dict[str, Tensor]

_WARM_UP = 0.02
_DECAY = 0.7


class Part(LightningModule):
    """Trains `network` on `examples`. An epoch is just the stretch between two checkpoints.

    Args:
        optimizer: makes the optimiser from the parameters.
        steps: of the whole run. The learning rate warms up, holds, and falls to 0 by then.
    """

    input_name: str | None = None  # of the batch's entry that an exported graph takes

    def __init__(
        self,
        network: nn.Module,
        optimizer: Callable[..., torch.optim.Optimizer],
        examples: Examples,
        val_examples: Examples,
        steps: int,
        steps_per_epoch: int,
        val_batches: int,
        workers: int,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self._make_optimizer = optimizer
        self.examples, self._val_examples = examples, val_examples
        self.steps, self._steps_per_epoch = steps, steps_per_epoch
        self._val_batches, self._workers = val_batches, workers

    @abstractmethod
    def measure(self, batch: Batch) -> Metrics:
        """The `loss` and whatever else is worth logging."""

    def graph_input(self) -> Tensor | None:
        """Training examples for a network that is exported as a graph, to measure its ranges."""
        if self.input_name is None:
            return None
        return torch.cat([self.examples[n][self.input_name] for n in range(2)]).to(self.device)

    def cases(self, batch: Batch) -> Cases | None:
        """For TensorBoard: each example's outputs beside its targets."""
        return None

    def trajectories(self, batch: Batch) -> Tensor | None:
        """For TensorBoard: (faces, steps, H, W) patches as FPGA climbs."""
        return None

    def training_step(self, batch: Batch) -> Tensor:
        metrics = self.measure(batch)
        if not metrics["loss"].isfinite():
            raise InputError(f"the run diverged at step {self.global_step}: lower optimizer.lr")
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.log_dict({f"train/{name}": value for name, value in metrics.items()})
        return metrics["loss"]

    def validation_step(self, batch: Batch) -> None:
        size = len(next(iter(batch.values())))
        for name, value in self.measure(batch).items():
            self.log(f"val/{name}", value, batch_size=size, prog_bar=name == "loss")

    def configure_optimizers(self) -> Any:
        optimizer = self._make_optimizer(self.parameters())
        if isinstance(optimizer, ScaledRprop):
            optimizer.scale_to(self.network)
        elif isinstance(optimizer, torch.optim.Rprop):
            return optimizer  # It adapts a step size for each weight by itself.
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: self._rate(step))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _rate(self, step: int) -> float:
        return min((step + 1) / (_WARM_UP * self.steps), 1, (1 - step / self.steps) / _DECAY)

    def train_dataloader(self) -> DataLoader[Batch]:
        numbers = _NextBatches(self, self._steps_per_epoch)
        return DataLoader(self.examples, None, sampler=numbers, num_workers=self._workers)

    def val_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(self._val_examples, None, sampler=range(self._val_batches))


class _NextBatches:
    """An epoch's batch numbers: the step numbers, so a resumed run sees what it would have seen."""

    def __init__(self, module: LightningModule, count: int) -> None:
        self._module, self._count = module, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        first = self._module.global_step
        yield from range(first, first + self._count)
