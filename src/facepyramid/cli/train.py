"""`facepyramid train`: Hydra reads the rest of the command line."""

import logging
import shlex
import sys
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast
from unittest import mock

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from facepyramid.cli.common import report
from facepyramid.errors import InputError

_failed: list[Path] = []


@hydra.main("pkg://facepyramid.configs", "train", version_base="1.3")
def _main(config: DictConfig) -> None:
    from facepyramid.training.run import train  # here, so that --help does not wait for torch

    logging.getLogger("lightning").handlers.clear()  # Hydra prints its messages already.
    job = HydraConfig.get()
    folder = Path(job.runtime.output_dir)
    try:
        metrics = train(config, folder, list(job.overrides.task))
    except InputError as error:  # Hydra would print a traceback.
        report(error)
        if job.runtime.choices["hydra/launcher"] != "basic":  # The job has a process of its own.
            sys.exit(1)
        _failed.append(folder)  # A sweep goes on.
        return
    if job.mode != RunMode.MULTIRUN:  # A sweep ends with one table.
        for name, value in metrics.items():
            if not name.startswith("train/"):
                print(f"{name:24}{value:.4f}")
        for hint in next_commands(config, folder):
            print(hint)


def next_commands(config: DictConfig, folder: Path) -> Iterator[str]:
    """What can be done with a finished run."""
    from facepyramid.export.parts import why_not_exported

    if any(folder.glob("events.out.tfevents.*")):
        yield f"Inspect:  tensorboard --logdir {shlex.quote(str(folder))}"
    if not why_not_exported(cast(Mapping[str, Any], config)):
        run = best if (best := folder / "best.ckpt").exists() else folder
        trust = f" --trust {own}" if (own := config.network.get("_target_")) else ""
        yield f"Export:   facepyramid export {shlex.quote(str(run))} -o my-model{trust}"


def run(arguments: list[str]) -> int:
    if {"-h", "--help"} & set(arguments):  # Hydra shows no help without an experiment.
        arguments = ["--help", "experiment=quickstart"]
    sys.argv[1:] = arguments
    _failed.clear()
    sys.path.append(str(Path.cwd()))  # where the classes that a config names may be
    # Lightning's advertisements and its own deprecations are nothing that a user can act on.
    notices = logging.getLogger("lightning.pytorch.utilities.rank_zero")
    notices.addFilter(lambda record: "Tip:" not in record.getMessage())
    warnings.filterwarnings("ignore", category=FutureWarning, module="lightning")
    # Python 3.14 checks help strings, and refuses the lazy one that Hydra 1.3 gives it.
    with mock.patch("argparse.ArgumentParser._check_help", create=True):
        _main()
    return int(bool(_failed))
