"""Hydra configs, installed as `facepyramid.configs`."""

from hydra.core.config_store import ConfigStore

from facepyramid.training.config.schema import TrainConfig

ConfigStore.instance().store("train_schema", TrainConfig)
