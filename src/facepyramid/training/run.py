"""One training run, from a composed Hydra config."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import cv2
import torch
from hydra.utils import instantiate
from lightning import Trainer, seed_everything
from lightning.fabric.utilities.warnings import PossibleUserWarning
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from omegaconf import DictConfig, OmegaConf

from facepyramid.errors import InputError
from facepyramid.inference.networks import NETWORKS, load_network
from facepyramid.training.boards import Boards
from facepyramid.training.checkpoints import (
    CHECKPOINT_NAME,
    Checkpointer,
    network_weights,
    read_checkpoint,
)

# What a resumed run must share with the run that it continues.
_RECIPE = (
    "part",
    "network",
    "optimizer",
    "module",
    "examples",
    "seed",
    "steps",
    "steps_per_epoch",
    "start_from",
)
_DATA_RECIPE = ("faces", "held_out", "colour")


def train(config: DictConfig, folder: Path) -> dict[str, float]:
    """Train into `folder`, resuming from its checkpoint if it has one. Returns the last metrics."""
    if missing := sorted(OmegaConf.missing_keys(config)):
        raise InputError(f"give a value for {', '.join(f'{key}=...' for key in missing)}")
    plain = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    checkpoint = folder / CHECKPOINT_NAME
    if checkpoint.exists():
        _check_same_recipe(plain, checkpoint)
    if config.threads:
        torch.set_num_threads(config.threads)
        cv2.setNumThreads(config.threads)
    # Denormal activities and moments slow a CPU several times over.
    torch.set_flush_denormal(True)
    seed_everything(config.seed, verbose=False)

    network = NETWORKS[config.part](**plain["network"])
    if config.start_from and not checkpoint.exists():
        _load_start(network, config.part, config.start_from)
    corpora = [_factory(config.data)(split=split) for split in ("train", "val")]
    module = _factory(config.module)(
        network=network,
        optimizer=_factory(config.optimizer),
        examples=_factory(config.examples)(corpora[0], seed=config.seed),
        # The same in every run, so that runs can be compared.
        val_examples=_factory(config.examples)(
            corpora[1], seed=0, batch_size=config.val_batch_size, **plain["val_examples"]
        ),
        **{key: config[key] for key in ("steps", "steps_per_epoch", "val_batches", "workers")},
    )
    trainer = Trainer(
        max_steps=config.steps,
        max_epochs=-1,
        logger=(logger := TensorBoardLogger(folder, name="", version="", default_hp_metric=False)),
        callbacks=[Checkpointer(checkpoint, plain), Boards()]
        + [TQDMProgressBar(refresh_rate=10)] * config.trainer.enable_progress_bar,
        enable_checkpointing=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        inference_mode=False,  # A validation may climb by autograd.
        **plain["trainer"],
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PossibleUserWarning)  # It asks for workers.
        trainer.fit(
            module, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True
        )
        if config.steps % config.steps_per_epoch:  # Lightning validates only whole epochs.
            trainer.validate(module, verbose=False)
    metrics = {name: float(value) for name, value in trainer.callback_metrics.items()}
    results = {
        f"result/{name.removeprefix('val/')}": value
        for name, value in metrics.items()
        if name.startswith("val/") and "error_at" not in name
    }
    if results:  # A run that was finished already has none, and has logged its own.
        logger.log_hyperparams({key: plain[key] for key in _RECIPE}, results)
        logger.finalize("success")
    return metrics


def _load_start(network: torch.nn.Module, part: str, source: str) -> None:
    """`source` is a run's folder, a checkpoint or a model."""
    path = Path(source).expanduser()
    if path.is_file() or (path / CHECKPOINT_NAME).exists():
        weights = network_weights(read_checkpoint(path))
    elif len(path.parts) > 1 and not path.exists():
        raise InputError(f"start_from: there is no {source}; train that run first")
    else:
        weights = load_network(part, source).state_dict()
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(f"{source}: its {part} has another shape than this run's") from error


def _factory(node: DictConfig) -> Callable[..., Any]:
    # Plain lists and dicts: OmegaConf's own would end up in checkpoints, as live objects.
    return instantiate(node, _partial_=True, _convert_="all")


def _check_same_recipe(config: dict[str, Any], checkpoint: Path) -> None:
    stored = read_checkpoint(checkpoint)["facepyramid"]["config"]
    changed = [key for key in _RECIPE if stored.get(key) != config[key]]
    changed += [f"data.{k}" for k in _DATA_RECIPE if stored["data"].get(k) != config["data"].get(k)]
    if changed:
        raise InputError(
            f"{checkpoint}: this run had other settings for {', '.join(changed)}; "
            "repeat them to resume it, or give the new run its own name=..."
        )
