"""Examples a second for each recipe, making the examples included. Takes Hydra's overrides."""

import logging
import sys
import tempfile
import time
import warnings
from pathlib import Path

from hydra import compose, initialize_config_module

from facepyramid.training.modules.part import Part
from facepyramid.training.run import train

RECIPES = (
    "quickstart",
    "proposer",
    "proposer_rprop",
    "screen",
    "likelihood",
    "eyes",
    "behnke",
    "behnke_adam",
)
STEPS, WARM_UP = 60, 10


def configure(experiment, *overrides):
    with initialize_config_module("facepyramid.configs", version_base="1.3"):
        quiet = "trainer.enable_progress_bar=false"
        return compose("train", [f"experiment={experiment}", "name=run", quiet, *overrides])


def examples_a_second(config):
    """A working set counts with its whole size at each step."""
    steps, learn_from = [], Part.learn_from

    def noted(self, batch):
        steps.append((time.perf_counter(), len(next(iter(batch.values())))))
        return learn_from(self, batch)

    Part.learn_from = noted
    try:
        with tempfile.TemporaryDirectory() as folder:
            train(config, Path(folder))
    finally:
        Part.learn_from = learn_from
    times, counts = zip(*steps[WARM_UP:], strict=True)
    return sum(counts[:-1]) / (times[-1] - times[0])


if __name__ == "__main__":
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore", FutureWarning)  # Lightning's own
    data, *overrides = sys.argv[1:]
    print("| `experiment` | Examples a second |\n|---|---|")
    for name in RECIPES:
        folder = Path(data, "bioid") if name.startswith("behnke") else data
        root = [] if name == "quickstart" else [f"data.root={folder}"]
        short = f"steps={STEPS}", f"steps_per_epoch={STEPS}", "val_batches=1"
        speed = examples_a_second(configure(name, *root, *short, *overrides))
        print(f"| `{name}` | {speed:,.0f} |")
