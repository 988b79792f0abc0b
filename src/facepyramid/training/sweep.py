"""What `--multirun` adds to Hydra's: folders named by their settings, and a closing table."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from facepyramid.training.config.recipe import is_in_recipe, overridden
from facepyramid.training.results import headline, read_results

_LONGEST_NAME = 200  # File systems allow 255 bytes.


class Sweep(Callback):
    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        """Defines `${job_folder:...}`, since a job cannot tell by itself which keys are swept."""
        listed = config.hydra.sweeper.get("params") or {}
        overrides = [*config.hydra.overrides.task, *(f"{k}={v}" for k, v in listed.items())]
        parsed = OverridesParser.create().parse_overrides(overrides)
        swept = overridden(
            o for o, p in zip(overrides, parsed, strict=True) if p.is_sweep_override()
        )
        self._swept = swept
        # Whole paths, or a sweep over experiments would scatter into a folder for each.
        self._folder = folder = Path(config.hydra.sweep.dir).absolute()
        OmegaConf.register_new_resolver(
            "job_folder", lambda own: str(folder / job_name(own, swept)), replace=True
        )

    def on_multirun_end(self, config: DictConfig, **_: Any) -> None:
        print(f"\n{results_table(self._folder, self._swept)}")


def job_name(overrides: Iterable[str], swept: Collection[str]) -> str:
    """The overrides that are swept or that change the recipe, sorted. So a job keeps its folder
    when the sweep grows, is reordered, or goes on with the data in another place."""
    name = ",".join(map("=".join, _settings(overrides, swept).items()))
    plain = re.sub(r"[^\w=,.+@-]", "_", name, flags=re.ASCII) or "defaults"
    if name in (plain, "") and len(plain) <= _LONGEST_NAME:
        return plain
    return f"{plain[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _settings(overrides: Iterable[str], swept: Collection[str]) -> dict[str, str]:
    pairs = sorted(overridden(overrides).items())
    return {key: value for key, value in pairs if key in swept or is_in_recipe(key.split("@")[-1])}


def results_table(folder: Path, swept: Collection[str]) -> str:
    """Markdown, with a row for each job in a sweep's folder, those of earlier commands too. The
    settings in which they differ come first. A job that has not finished has no metrics."""
    records = sorted(folder.glob("*/.hydra/overrides.yaml"))
    jobs = [_settings(map(str, OmegaConf.load(each)), swept) for each in records]
    results = [headline(read_results(each.parents[1])) for each in records]
    keys = sorted({key for job in jobs for key in job if len({j.get(key) for j in jobs}) > 1})
    names = list(dict.fromkeys(name for each in results for name in each))
    rows = [
        [*(job.get(key, "") for key in keys), *(f"{own[n]:.4f}" if n in own else "" for n in names)]
        for job, own in zip(jobs, results, strict=True)
    ]
    header = [*keys, *names]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = header, ["-" * width for width in widths], *rows
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines if line)
