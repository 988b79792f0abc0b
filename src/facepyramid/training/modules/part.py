"""What the Lightning modules of a model's parts share."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import torch
from lightning import LightningModule
from lightning.fabric.utilities.warnings import PossibleUserWarning
from torch import Tensor, nn

from facepyramid.data.datasets.examples import Batch, Examples
from facepyramid.errors import InputError
from facepyramid.pyramid import keep_signs
from facepyramid.training.optim.muon import Muon
from facepyramid.training.optim.rprop import ScaledRprop
from facepyramid.training.optim.working_set import GrowingSubsets, WorkingSet
from facepyramid.training.tensorboard.drawings import Cases

Metrics = dict[str, Tensor]

_WARM_UP = 0.02
_DECAY = 0.7


class Loop(NamedTuple):
    """The keys of `configs/train.yaml` with these names."""

    steps: int  # The learning rate warms up, holds, and falls to 0 by then.
    steps_per_epoch: int
    signed: bool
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
    """Trains `network`. A task of its own needs only `shared_step`.

    Args:
        optimizer: makes the optimiser from the parameters.
        examples, val_examples: the data module's, for a part that must know or add to them.
        working_set: a batch then only supplies that set's fresh examples. Several processes share
            out the one set, so that Rprop steps by its whole gradient.
    """

    input_name: str | None = None  # of the batch's entry that an exported graph takes

    def __init__(
        self,
        network: nn.Module,
        optimizer: Callable[..., torch.optim.Optimizer],
        examples: Examples,
        val_examples: Examples,
        loop: Loop,
        working_set: WorkingSet | GrowingSubsets | None = None,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self._make_optimizer, self.loop, self.working_set = optimizer, loop, working_set
        self.examples, self.val_examples = examples, val_examples
        # A sweep must not select on a test split that passes for `val/`.
        self.validated_on = "test" if getattr(val_examples.corpus, "is_test", False) else "val"
        self._losses: Tensor | float = 0.0

    @abstractmethod
    def shared_step(self, batch: Batch) -> Metrics:
        """The `loss` and whatever else is worth logging."""

    @torch.no_grad()
    def try_out(self, batch: Batch) -> list[str]:
        """Returns the names of a validation's metrics."""
        names = list(self.eval().shared_step(batch))
        self.train()
        return names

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
        # A resumed run's folder is not empty, and need not be.
        warnings.filterwarnings("ignore", "Checkpoint directory .* exists")
        if self.working_set and self.trainer.world_size > min(
            self.working_set.first, self.examples.batch_size
        ):
            raise InputError("module.working_set.first: each process needs at least one example")
        if self.loop.compile:
            self.compile_network(self.loop.compile)

    def compile_network(self, mode: str) -> None:
        self.network.compile(mode=mode)

    def training_step(self, batch: Batch) -> Tensor:
        if self.working_set:
            batch = self.working_set.advance(batch, self.global_step / self.loop.steps)
            own = slice(self.global_rank, None, self.trainer.world_size)
            batch = {name: values[own] for name, values in batch.items()}
        return self.learn_from(batch)

    def learn_from(self, batch: Batch) -> Tensor:
        metrics = self.shared_step(batch)
        self._losses = self._losses + metrics["loss"].detach()
        if (self.global_step + 1) % self.trainer.log_every_n_steps == 0:  # type: ignore[attr-defined]
            self.stop_if_diverged()
            self.log_dict({f"train/{name}": value for name, value in metrics.items()})
        return metrics["loss"]

    def optimizer_step(self, *arguments: Any, **keywords: Any) -> None:
        super().optimizer_step(*arguments, **keywords)
        if self.loop.signed:
            keep_signs(self.network)

    def on_train_batch_end(self, *_: Any) -> None:
        if self.global_step >= self.loop.steps:
            self.trainer.should_stop = True  # Lightning then validates, even within an epoch.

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
        held = {"working_set": self.working_set.examples} if self.working_set else {}
        checkpoint |= (memory := self.memory() | held)
        if self.trainer.world_size > 1:
            checkpoint["processes"] = [None] * self.trainer.world_size
            torch.distributed.all_gather_object(checkpoint["processes"], memory)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        memories = checkpoint.get("processes", [checkpoint])
        self.recall(memory := memories[self.global_rank % len(memories)])
        if self.working_set:
            self.working_set.examples = memory["working_set"]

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
        return self.trainer.datamodule.batch_number(step)  # type: ignore[attr-defined]
