"""Refusing a bad config before training starts, by the key's name."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import partial
from types import NoneType
from typing import Annotated, Any, cast, get_args, get_origin, get_type_hints

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from facepyramid.errors import InputError
from facepyramid.inference.networks import NETWORKS
from facepyramid.training.config.arguments import SCHEMAS
from facepyramid.training.config.recipe import Settings
from facepyramid.training.config.schema import TrainConfig

_FAILURES = TypeError, ValueError, LookupError, RuntimeError, ImportError, MisconfigurationException


def checked(config: DictConfig) -> Settings:
    """As plain lists and dicts: OmegaConf's own would end up in checkpoints, as live objects."""
    try:
        if missing := sorted(OmegaConf.missing_keys(config) - {"name"}):
            raise InputError(f"give a value for {', '.join(f'{key}=...' for key in missing)}")
        settings = cast(Settings, OmegaConf.to_container(config, resolve=True))
    except OmegaConfBaseException as error:
        raise InputError.about(str(error.full_key), error) from error
    _check("", settings, TrainConfig)
    for key, node in settings.items():
        _check_targets(key, node)
    # The sections that name no class themselves.
    _check_arguments("trainer", settings["trainer"], Trainer)
    with blamed("examples"):
        _check_arguments("val_examples", settings["val_examples"], _target(settings["examples"]))
    if "_target_" not in settings["network"]:
        if (part := settings["part"]) not in NETWORKS:
            raise InputError(
                f"part must be one of {', '.join(NETWORKS)}, not {part!r}, "
                "unless network._target_ names its class"
            )
        _check_arguments("network", settings["network"], NETWORKS[part])
    return settings


def factory(node: Settings) -> partial[Any]:
    """The class that a section names, with that section's arguments."""
    return instantiate(node, _partial_=True, _convert_="all")


@contextmanager
def blamed(key: str) -> Iterator[None]:
    """Restate a failure to build something as one line about the `key` that describes it."""
    try:
        yield
    except InputError:
        raise
    except InstantiationException as error:
        raise InputError.about(key, cast(Exception, error.__cause__ or error)) from error
    except _FAILURES as error:
        raise InputError.about(key, error) from error


def _target(node: Settings) -> Any:
    return factory({"_target_": node["_target_"]}).func


def _check_targets(key: str, node: Any) -> None:
    if isinstance(node, dict):
        if "_target_" in node:
            with blamed(key):
                _check_arguments(key, node, _target(node))
        for name, child in node.items():
            _check_targets(f"{key}.{name}", child)


def _check_arguments(key: str, arguments: Settings, target: Any) -> None:
    for described, schema in SCHEMAS:
        if isinstance(target, type) and issubclass(target, described):
            _check(key, arguments, schema)


def _check(key: str, value: Any, kind: Any) -> None:
    """Hold a value to a schema's annotation."""
    origin, parts = get_origin(kind), get_args(kind)
    if NoneType in parts:
        if value is not None:
            _check(key, value, parts[0])
    elif origin is Annotated:
        base, rule = parts
        is_number = type(value) in (int, float) and math.isfinite(value)
        if not ((is_number if base is float else type(value) is base) and rule.holds(value)):
            raise InputError(f"{key} must be {rule.wanted}, not {value!r}")
    elif origin is list:
        if not isinstance(value, list):
            raise InputError(f"{key} must be a list, not {value!r}")
        _check(key, dict(enumerate(value)), dict[int, parts[0]])  # type: ignore[valid-type]
    elif origin is dict or is_dataclass(kind):
        if not isinstance(value, dict):
            raise InputError(f"{key} must be a mapping, not {value!r}")
        kinds = dict.fromkeys(value, parts[1]) if parts else get_type_hints(kind, None, None, True)
        for name, child in value.items():
            _check(f"{key}.{name}" if key else name, child, kinds.get(name))
