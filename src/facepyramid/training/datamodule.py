"""A run's examples, as Lightning takes them."""

from collections.abc import Iterator
from typing import cast

from lightning import LightningDataModule, Trainer
from torch.utils.data import DataLoader

from facepyramid.data.datasets.examples import Batch, Examples


class ExamplesDataModule(LightningDataModule):
    """The examples are endless, so an epoch is just the stretch between two validations.

    Args:
        workers: processes that make training examples. With 0, the training device makes them.
        shared: all training processes draw the same batches, and divide them among themselves.
    """

    def __init__(
        self,
        examples: Examples,
        val_examples: Examples,
        steps_per_epoch: int,
        val_batches: int,
        workers: int = 0,
        shared: bool = False,
    ) -> None:
        super().__init__()
        self.examples, self.val_examples = examples, val_examples
        self.steps_per_epoch, self.val_batches = steps_per_epoch, val_batches
        self.workers, self.shared = workers, shared

    def setup(self, stage: str) -> None:
        if not self.workers:
            for examples in (self.examples, self.val_examples):
                examples.move_to(self._trainer.strategy.root_device)

    def batch_number(self, turn: int) -> int:
        """Of this process's batch at that turn. It follows from the turn alone, so a resumed run
        sees what it would have seen."""
        return turn if self.shared else turn * self._trainer.world_size + self._trainer.global_rank

    def next_turns(self) -> range:
        """Of the epoch that starts now: one for each batch, of which a step may take several."""
        each = self._trainer.accumulate_grad_batches
        first = self._trainer.global_step
        return range(first * each, (first + self.steps_per_epoch) * each)

    def train_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(
            self.examples,
            batch_size=None,
            sampler=_NextBatches(self),
            num_workers=self.workers,
            persistent_workers=self.workers > 0,
            pin_memory=self.workers > 0 and self._trainer.strategy.root_device.type == "cuda",
        )

    def val_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(self.val_examples, None, sampler=range(self.val_batches))

    @property
    def _trainer(self) -> Trainer:
        return cast(Trainer, self.trainer)


class _NextBatches:
    """An epoch's batch numbers."""

    def __init__(self, data: ExamplesDataModule) -> None:
        self._data = data

    def __len__(self) -> int:
        return len(self._data.next_turns())

    def __iter__(self) -> Iterator[int]:
        yield from map(self._data.batch_number, self._data.next_turns())
