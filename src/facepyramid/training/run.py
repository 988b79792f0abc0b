"""One training run, from a composed Hydra config."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from hydra.utils import instantiate
from lightning import Trainer, seed_everything
from lightning.fabric.plugins.environments import SLURMEnvironment, TorchElasticEnvironment
from lightning.pytorch.callbacks import TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig, OmegaConf

from facepyramid.errors import InputError
from facepyramid.inference.networks import NETWORKS
from facepyramid.media.files import written_whole
from facepyramid.training.checkpoints import CHECKPOINT_NAME, Checkpointer, read_checkpoint
from facepyramid.training.modules.part import Loop, Part, make_optimizer
from facepyramid.training.resuming import (
    RECIPE,
    check_labels,
    fingerprint,
    load_start,
    resumed,
    say,
)
from facepyramid.training.settings import Settings, blamed, checked
from facepyramid.training.tensorboard.boards import Boards


def train(
    config: DictConfig, folder: Path, overrides: Sequence[str] | None = None
) -> dict[str, float]:
    """Train into `folder`, resuming from its checkpoint if it has one. Returns the last metrics.

    `overrides` are those that made `config`. A resumed run takes all else from its checkpoint.
    """
    try:
        return _train(config, folder, overrides)
    finally:
        torch.set_flush_denormal(False)  # It would change the caller's arithmetic too.


def _train(config: DictConfig, folder: Path, overrides: Sequence[str] | None) -> dict[str, float]:
    settings, checkpoint = checked(config), folder / CHECKPOINT_NAME
    typed = {
        key.lstrip("+~"): value for key, _, value in (o.partition("=") for o in overrides or ())
    }
    settings["experiment"] = typed.get("experiment")
    if is_resumed := checkpoint.exists():
        settings = resumed(settings, checkpoint, typed or None)
    seed_everything(settings["seed"], verbose=False)
    logger = TensorBoardLogger(folder, name="", version="", default_hp_metric=False)
    checkpointer = Checkpointer(checkpoint, settings)
    with blamed("trainer"):
        trainer = _trainer(settings, logger, checkpointer)
    module = build_module(settings | {"start_from": None} if is_resumed else settings)
    checkpointer.labels = fingerprint(module.examples.corpus)
    if is_resumed:
        check_labels(checkpointer.labels, checkpoint)
        if (step := read_checkpoint(checkpoint)["global_step"]) >= settings["steps"]:
            say(f"{folder}: already finished")
            return {}
    say(f"{folder}: resuming from step {step}" if is_resumed else f"{folder}: starting")
    _record(folder / ".hydra", config=settings, overrides=overrides or [])
    with warnings.catch_warnings():  # `Part.setup` silences some.
        try:
            trainer.fit(module, ckpt_path=checkpoint if is_resumed else None, weights_only=True)
        except torch.multiprocessing.ProcessRaisedException as error:
            _, is_ours, message = str(error).rpartition(f"{InputError.__name__}: ")
            raise InputError(message.strip()) if is_ours else error from None
        if settings["steps"] % settings["steps_per_epoch"]:  # Lightning validates whole epochs.
            trainer.validate(module, verbose=False)
    metrics = {name: float(value) for name, value in trainer.callback_metrics.items()}
    results = {
        f"result/{name.removeprefix('val/')}": value
        for name, value in metrics.items()
        if name.startswith("val/") and "error_at" not in name
    }
    logger.log_hyperparams({key: settings[key] for key in RECIPE}, results)
    logger.finalize("success")
    return metrics


@rank_zero_only
def _record(folder: Path, **files: Any) -> None:
    """Hydra would write these before a command is refused, over those of the run that is there."""
    for name, content in files.items():
        with written_whole(folder / f"{name}.yaml") as partial:
            OmegaConf.save(OmegaConf.create(content), partial)


def build_module(settings: Settings) -> Part:
    """With its network, optimiser and examples, each of which has been tried once."""
    loop = Loop(**{key: settings[key] for key in Loop._fields})
    loop.set_up_cpu()
    with blamed("network"):
        own = "_target_" in (arguments := settings["network"])
        network = _factory(arguments)() if own else NETWORKS[settings["part"]](**arguments)
    if settings["start_from"]:
        load_start(network, settings["part"], settings["start_from"])
    with blamed("optimizer"):
        make_optimizer(optimizer := _factory(settings["optimizer"]), {"trial": torch.zeros(1)})
    with blamed("data"):
        corpora = [_factory(settings["data"])(split=split) for split in ("train", "val")]
    with blamed("examples"):
        examples = (make_examples := _factory(settings["examples"]))(
            corpora[0], seed=settings["seed"]
        )
        batch = examples[0]
    with blamed("val_examples"):
        # The same in every run, so that runs can be compared.
        fixed = {"seed": 0, "batch_size": settings["val_batch_size"]}
        val_examples = make_examples(corpora[1], **fixed | settings["val_examples"])
    with blamed("module"):
        module: Part = _factory(settings["module"])(
            network=network,
            optimizer=optimizer,
            examples=examples,
            val_examples=val_examples,
            loop=loop,
        )
    with blamed("network, module and examples do not fit"):
        module.try_out(batch)
    return module


def _trainer(settings: Settings, logger: TensorBoardLogger, checkpointer: Checkpointer) -> Trainer:
    # Lightning would resume any Slurm job's checkpoint that it finds in its root folder.
    arguments = {"default_root_dir": checkpointer.path.parent} | settings["trainer"]
    if arguments["accelerator"] == "auto":  # Apple's MPS lacks the 64-bit floats that we use.
        arguments["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    if arguments["devices"] != 1 or arguments.get("num_nodes", 1) != 1:
        # Lightning's own launcher repeats the command line, which would repeat a whole sweep.
        is_launched = SLURMEnvironment.detect() or TorchElasticEnvironment.detect()
        kind = "ddp" if is_launched else "ddp_spawn"
        arguments = {"strategy": f"{kind}_find_unused_parameters_true"} | arguments
    return Trainer(
        max_steps=settings["steps"],
        max_epochs=-1,
        logger=logger,
        callbacks=[checkpointer, Boards()]
        + [TQDMProgressBar(refresh_rate=10)] * arguments["enable_progress_bar"],
        enable_checkpointing=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        inference_mode=False,  # A validation may climb by autograd.
        use_distributed_sampler=False,
        **arguments,
    )


def _factory(node: Settings) -> Callable[..., Any]:
    return instantiate(node, _partial_=True, _convert_="all")
