"""One training run, from a composed Hydra config."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer, seed_everything
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig, OmegaConf

from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.training.building import build_part, build_trainer, try_out
from facepyramid.training.checkpoints import CHECKPOINT_NAME, Checkpointer, CheckpointReader
from facepyramid.training.config.checking import checked
from facepyramid.training.config.recipe import RECIPE, Settings, overridden
from facepyramid.training.results import headline, write_results
from facepyramid.training.resuming import check_labels, fingerprint, is_finished, resumed, say


def train(
    config: DictConfig, folder: Path, overrides: Sequence[str] | None = None
) -> dict[str, float]:
    """Train into `folder`, resuming from its checkpoint if it has one. Returns the last metrics.

    `overrides` are those that made `config`. A resumed run takes all else from its checkpoint.
    """
    try:
        with warnings.catch_warnings():  # `Part.setup` silences some.
            return _train(config, folder, overrides or ())
    finally:
        torch.set_flush_denormal(False)  # It would change the caller's arithmetic too.


def _train(config: DictConfig, folder: Path, overrides: Sequence[str]) -> dict[str, float]:
    settings, typed, path = checked(config), overridden(overrides), folder / CHECKPOINT_NAME
    settings["experiment"] = typed.get("experiment")
    reader = CheckpointReader(path)
    if earlier := reader.checkpoint:
        settings = resumed(settings, earlier, path, typed or None)
    seed_everything(settings["seed"], verbose=False)
    checkpointer = Checkpointer(path, settings)
    trainer = build_trainer(settings, checkpointer, reader)
    module, data = build_part(settings | {"start_from": None} if earlier else settings)
    try_out(module, trainer)
    checkpointer.labels = fingerprint(data.examples.corpus)
    if earlier:
        check_labels(checkpointer.labels, earlier, path)
        if is_finished(earlier, trainer):
            say(f"{folder}: already finished")
            return {}
    doing = f"resuming from step {earlier['global_step']}" if earlier else "starting"
    say(f"{folder}: {doing}")
    _record(folder / ".hydra", config=settings, overrides=list(overrides))
    try:
        trainer.fit(module, data, ckpt_path=path if earlier else None, weights_only=True)
    except torch.multiprocessing.ProcessRaisedException as error:
        _, is_ours, message = str(error).rpartition(f"{InputError.__name__}: ")
        raise InputError(message.strip()) if is_ours else error from None
    metrics = {name: float(value) for name, value in trainer.callback_metrics.items()}
    _publish(trainer, settings, metrics, folder)
    return metrics


@rank_zero_only
def _record(folder: Path, **files: Any) -> None:
    """Hydra would write these before a command is refused, over those of the run that is there."""
    for name, content in files.items():
        with written_whole(folder / f"{name}.yaml") as partial:
            OmegaConf.save(OmegaConf.create(content), partial)


@rank_zero_only
def _publish(trainer: Trainer, settings: Settings, metrics: dict[str, float], folder: Path) -> None:
    write_results(folder, metrics)
    recipe = {key: settings[key] for key in RECIPE}
    results = {
        f"result/{name.removeprefix('val/')}": value
        for name, value in headline(metrics).items()
        if name.startswith("val/")
    }
    for logger in trainer.loggers:
        # Only TensorBoard wants the results with the recipe, for its HParams tab.
        logger.log_hyperparams(recipe, *[results] * isinstance(logger, TensorBoardLogger))
        logger.finalize("success")
