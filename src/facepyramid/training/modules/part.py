"""What the Lightning modules of a model's parts share."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cv2
import torch
from lightning import LightningModule
from lightning.fabric.utilities.warnings import PossibleUserWarning
from torch import Tensor, nn
from torch.utils.data import DataLoader

from facepyramid.data.datasets.examples import Batch, Examples
from facepyramid.errors import InputError
from facepyramid.training.optim.muon import Muon
from facepyramid.training.optim.rprop import ScaledRprop
from facepyramid.training.tensorboard.drawings import Cases

Metrics = dict[str, Tensor]

_WARM_UP = 0.02
_DECAY = 0.7


class Loop(NamedTuple):
    """The keys of `configs/train.yaml` with these names."""

    steps: int  # The learning rate warms up, holds, and falls to 0 by then.
    steps_per_epoch: int
    val_batches: int
    workers: int
    threads: int | None
    compile: str | None

    def set_up_cpu(self) -> None:
        if self.threads:
            torch.set_num_threads(self.threads)
            cv2.setNumThreads(self.threads)
        # Denormal activities and moments slow a CPU several times over.
        torch.set_flush_denormal(True)


def make_optimizer(
    make: Callable[..., torch.optim.Optimizer], parameters: dict[str, Any]
) -> torch.optim.Optimizer:
    """Only Muon asks for the parameters' names."""
    is_named = getattr(make, "func", make) is Muon
    return make(parameters.items() if is_named else parameters.values())


class Part(LightningModule):
    """Trains `network` on `examples`. An epoch is just the stretch between two checkpoints.
    `optimizer` makes the optimiser from the parameters."""

    input_name: str | None = None  # of the batch's entry that an exported graph takes
    shares_batches = False  # whether all processes draw the same batches

    def __init__(
        self,
        network: nn.Module,
        optimizer: Callable[..., torch.optim.Optimizer],
        examples: Examples,
        val_examples: Examples,
        loop: Loop,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self._make_optimizer, self.loop = optimizer, loop
        self.examples, self.val_examples = examples, val_examples
        # A sweep must not select on a test split that passes for `val/`.
        self.validated_on = "test" if getattr(val_examples.corpus, "is_test", False) else "val"
        self._losses: Tensor | float = 0.0

    @abstractmethod
    def shared_step(self, batch: Batch) -> Metrics:
        """The `loss` and whatever else is worth logging."""

    @torch.no_grad()
    def try_out(self, batch: Batch) -> None:
        self.eval().shared_step(batch)
        self.train()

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

    def memory(self) -> dict[str, Any]:
        """What this process has gathered besides weights, for a checkpoint."""
        return {}

    def recall(self, memory: dict[str, Any]) -> None:
        """Take up what `memory` gave."""

    def setup(self, stage: str) -> None:
        self.loop.set_up_cpu()  # again, as this may be a new process
        # Lightning asks for workers, and to average a validation that all processes share.
        warnings.simplefilter("ignore", PossibleUserWarning)
        if not self.loop.workers:
            for examples in (self.examples, self.val_examples):
                examples.move_to(self.trainer.strategy.root_device)
        if self.loop.compile:
            self.compile_network(self.loop.compile)

    def compile_network(self, mode: str) -> None:
        self.network.compile(mode=mode)

    def training_step(self, batch: Batch) -> Tensor:
        metrics = self.shared_step(batch)
        self._losses = self._losses + metrics["loss"].detach()
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.stop_if_diverged()
            self.log_dict({f"train/{name}": value for name, value in metrics.items()})
        return metrics["loss"]

    def stop_if_diverged(self) -> None:
        """Not at every step, because reading a loss makes the CPU wait for a GPU."""
        losses, self._losses = torch.as_tensor(self._losses, device=self.device), 0.0
        if not self.trainer.strategy.reduce(losses).isfinite():
            raise InputError(f"the run diverged by step {self.global_step}: lower optimizer.lr")

    def validation_step(self, batch: Batch) -> None:
        size = len(next(iter(batch.values())))
        for name, value in self.shared_step(batch).items():
            self.log(f"{self.validated_on}/{name}", value, batch_size=size, prog_bar=name == "loss")

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint |= self.memory()
        if self.trainer.world_size > 1:
            checkpoint["processes"] = [None] * self.trainer.world_size
            torch.distributed.all_gather_object(checkpoint["processes"], self.memory())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        memories = checkpoint.get("processes", [checkpoint])
        self.recall(memories[self.global_rank % len(memories)])

    def configure_optimizers(self) -> Any:
        optimizer = make_optimizer(self._make_optimizer, dict(self.named_parameters()))
        if isinstance(optimizer, ScaledRprop):
            optimizer.scale_to(self.network)
        elif isinstance(optimizer, torch.optim.Rprop):
            return optimizer  # It adapts a step size for each weight by itself.
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: self._rate(step))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def _rate(self, step: int) -> float:
        steps = self.loop.steps
        return min((step + 1) / (_WARM_UP * steps), 1, (1 - step / steps) / _DECAY)

    def batch_number(self, step: int) -> int:
        """It follows from the step alone, so a resumed run sees what it would have seen."""
        return step if self.shares_batches else step * self.trainer.world_size + self.global_rank

    def train_dataloader(self) -> DataLoader[Batch]:
        workers = self.loop.workers
        return DataLoader(
            self.examples,
            batch_size=None,
            sampler=_NextBatches(self),
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=workers > 0 and self.device.type == "cuda",
        )

    def val_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(self.val_examples, None, sampler=range(self.loop.val_batches))


class _NextBatches:
    """An epoch's batch numbers."""

    def __init__(self, part: Part) -> None:
        self._part = part

    def __len__(self) -> int:
        return self._part.loop.steps_per_epoch

    def __iter__(self) -> Iterator[int]:
        first = self._part.global_step
        yield from map(self._part.batch_number, range(first, first + len(self)))
