"""`facepyramid train`: Hydra reads the rest of the command line."""

import sys
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from facepyramid.training.run import train


@hydra.main("pkg://facepyramid.configs", "train", version_base="1.3")
def _main(config: DictConfig) -> None:
    folder = Path(HydraConfig.get().runtime.output_dir)
    for name, value in train(config, folder).items():
        if name.startswith("val/"):
            print(f"{name:24}{value:.4f}")


def run(arguments: list[str]) -> None:
    sys.argv[1:] = arguments
    _main()
