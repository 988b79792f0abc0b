"""From a run's settings to Lightning's three objects: the module, the data and the trainer."""

import inspect
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning.fabric.plugins.environments import SLURMEnvironment, TorchElasticEnvironment
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.plugins import CheckpointIO

from facepyramid.errors import InputError
from facepyramid.inference.networks import NETWORKS
from facepyramid.training.checkpoints import Checkpointer
from facepyramid.training.config.checking import blamed, factory
from facepyramid.training.config.recipe import Settings
from facepyramid.training.datamodule import ExamplesDataModule
from facepyramid.training.modules.part import Loop, Part, make_optimizer
from facepyramid.training.resuming import load_start

# What Lightning's loggers and callbacks call the folder that they write to.
_FOLDER_ARGUMENTS = "save_dir", "dirpath"


def build_part(settings: Settings) -> tuple[Part, ExamplesDataModule]:
    """The module, with its network and optimiser, and the data that it learns from."""
    loop = Loop(**{key: settings[key] for key in Loop._fields})
    loop.set_up_cpu()
    with blamed("network"):
        own = "_target_" in (arguments := settings["network"])
        network = factory(arguments)() if own else NETWORKS[settings["part"]](**arguments)
    if settings["start_from"]:
        load_start(network, settings["part"], settings["start_from"])
    with blamed("optimizer"):
        make_optimizer(optimizer := factory(settings["optimizer"]), {"trial": torch.zeros(1)})
    data = _build_data(settings)
    with blamed("module"):
        module: Part = factory(settings["module"])(
            network=network,
            optimizer=optimizer,
            examples=data.examples,
            val_examples=data.val_examples,
            loop=loop,
        )
    data.shared = module.working_set is not None
    return module, data


def _build_data(settings: Settings) -> ExamplesDataModule:
    with blamed("data"):
        corpora = [factory(settings["data"])(split=split) for split in ("train", "val")]
    with blamed("examples"):
        examples = (make := factory(settings["examples"]))(corpora[0], seed=settings["seed"])
    with blamed("val_examples"):
        # The same in every run, so that runs can be compared.
        fixed = {"seed": 0, "batch_size": settings["val_batch_size"]}
        val_examples = make(corpora[1], **fixed | settings["val_examples"])
    sizes = (settings[key] for key in ("steps_per_epoch", "val_batches", "workers"))
    return ExamplesDataModule(examples, val_examples, *sizes)


def try_out(module: Part, trainer: Trainer) -> None:
    """Take one batch through the module, and see that it gives what the callbacks monitor."""
    with blamed("examples"):
        batch = module.examples[0]
    with blamed("network, module and examples do not fit"):
        logged = [f"{module.validated_on}/{name}" for name in module.try_out(batch)]
    for callback in trainer.callbacks:  # type: ignore[attr-defined]
        monitor = getattr(callback, "monitor", None) or ""
        if monitor.startswith(("val/", "test/")) and monitor not in logged:
            shown = ", ".join(name for name in logged if "error_at" not in name)
            raise InputError(f"callbacks: there is no {monitor} to monitor, only {shown}")


def build_trainer(settings: Settings, checkpointer: Checkpointer, reader: CheckpointIO) -> Trainer:
    folder = checkpointer.path.parent
    # Lightning would resume any Slurm job's checkpoint that it finds in its root folder.
    arguments = {"default_root_dir": folder} | settings["trainer"]
    if arguments["accelerator"] == "auto":  # Apple's MPS lacks the 64-bit floats that we use.
        arguments["accelerator"] = "cuda" if torch.cuda.is_available() else "cpu"
    if arguments["devices"] != 1 or arguments.get("num_nodes", 1) != 1:
        # Lightning's own launcher repeats the command line, which would repeat a whole sweep.
        is_launched = SLURMEnvironment.detect() or TorchElasticEnvironment.detect()
        kind = "ddp" if is_launched else "ddp_spawn"
        arguments = {"strategy": f"{kind}_find_unused_parameters_true"} | arguments
    callbacks = [
        each
        for each in _build_each(settings, "callbacks", folder)
        if arguments["enable_progress_bar"] or not isinstance(each, ProgressBar)
    ]
    loggers = _build_each(settings, "logger", folder)
    with blamed("trainer"):
        return Trainer(
            max_steps=settings["steps"],
            max_epochs=-1,
            logger=loggers or False,
            callbacks=[*callbacks, checkpointer],  # It is last, to save what the others have seen.
            plugins=[reader],
            enable_model_summary=False,
            num_sanity_val_steps=0,
            inference_mode=False,  # A validation may climb by autograd.
            use_distributed_sampler=False,
            **arguments,
        )


def _build_each(settings: Settings, section: str, folder: Path) -> list[Any]:
    """Those that write files do so in the run's folder, unless their config names another."""
    built = []
    for name, node in settings[section].items():
        if node is not None:
            with blamed(f"{section}.{name}"):
                make = factory(node)
                taken = inspect.signature(make.func).parameters.keys() - node.keys()
                built.append(make(**{key: folder for key in _FOLDER_ARGUMENTS if key in taken}))
    return built
