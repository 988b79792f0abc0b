"""Checkpoints: Lightning's, plus a format version and the run's config; no live objects."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any, cast

import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.callbacks.early_stopping import EarlyStoppingReason
from lightning.pytorch.plugins import TorchCheckpointIO

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.training.calibration import measure_ranges
from facepyramid.training.modules.part import Part

CHECKPOINT_VERSION = 3
CHECKPOINT_NAME = "last.ckpt"
# The modules that version 1 names, and where their classes are now.
_MOVED = {
    f"facepyramid.{package}.{module}": f"facepyramid.{package}.{room}.{module}"
    for package, room, modules in (
        ("data", "datasets", "corpus footage patches scenes sequences windows"),
        ("data", "synthetic", "portrait_corpus"),
        ("training", "modules", "gaussians lingering localiser patches proposer"),
        ("training", "optim", "muon rprop working_set"),
    )
    for module in modules.split()
}


class Checkpointer(Checkpoint):
    """Replaces `path` after each epoch, in one step, so that a kill never leaves half a file."""

    def __init__(self, path: Path, config: dict[str, Any]) -> None:
        self.path, self.config = path, config
        self.labels = ""  # the training data's fingerprint

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint["facepyramid"] = {
            "format_version": CHECKPOINT_VERSION,
            "config": self.config,
            "labels": self.labels,
            "stopped_early": any(
                each.stopping_reason != EarlyStoppingReason.NOT_STOPPED
                for each in trainer.early_stopping_callbacks
            ),
        }
        part = cast(Part, pl_module)
        # Export may fold another network's layers together, so that its ranges would not hold.
        if "_target_" not in self.config["network"] and (pixels := part.graph_input()) is not None:
            checkpoint["ranges"] = measure_ranges(part.network, pixels)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        cast(Part, pl_module).stop_if_diverged()
        # Every process takes part, but only the first writes.
        with (written_whole if trainer.is_global_zero else nullcontext)(self.path) as partial:
            trainer.save_checkpoint(partial, weights_only=False)


class CheckpointReader(TorchCheckpointIO):
    """Reads a run's `checkpoint`, if it has one, and gives Lightning that same one to resume."""

    def __init__(self, path: Path) -> None:
        self._path, self.checkpoint = path, read_checkpoint(path) if path.exists() else None

    def load_checkpoint(self, path: Any, *arguments: Any, **keywords: Any) -> dict[str, Any]:
        if self.checkpoint and Path(path) == self._path:
            return self.checkpoint
        return super().load_checkpoint(path, *arguments, **keywords)

    def __getstate__(self) -> dict[str, Any]:
        """Spawned processes read their own, or they would share the optimiser's tensors."""
        return vars(self) | {"checkpoint": None}


def read_checkpoint(path: Path) -> dict[str, Any]:
    """`path` is a checkpoint, or a run's folder."""
    path = path / CHECKPOINT_NAME if path.is_dir() else path
    try:
        with path.open("rb") as file:
            try:
                checkpoint = torch.load(file, map_location="cpu", weights_only=True)
                version = checkpoint["facepyramid"]["format_version"]
            except Exception as error:  # torch.load has no error type of its own
                raise InputError(f"{path}: not a whole facepyramid checkpoint") from error
    except OSError as error:
        raise InputError.about(path, error) from error
    if version > CHECKPOINT_VERSION:
        raise InputError(f"{path}: checkpoint format {version} needs a newer facepyramid")
    config = checkpoint["facepyramid"]["config"] = _with_moved_classes(
        checkpoint["facepyramid"]["config"]
    )
    if version < 3:
        config["signed"] = config["module"].pop("signed", True)
    return checkpoint


def _with_moved_classes(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    moved = {key: _with_moved_classes(value) for key, value in node.items()}
    module, _, name = str(node.get("_target_")).rpartition(".")
    return moved | {"_target_": f"{_MOVED[module]}.{name}"} if module in _MOVED else moved


def network_weights(checkpoint: dict[str, Any]) -> dict[str, torch.Tensor]:
    state = checkpoint["state_dict"]
    own = (name for name in state if name.startswith("network."))
    return {name.removeprefix("network."): state[name] for name in own}
