"""Refusing a bad config before training starts, by the key's name."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from hydra.errors import InstantiationException
from lightning.fabric.utilities.exceptions import MisconfigurationException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from facepyramid.errors import InputError
from facepyramid.inference.networks import NETWORKS

Settings = dict[str, Any]

_FAILURES = TypeError, ValueError, LookupError, RuntimeError, ImportError, MisconfigurationException


_COMPILE_MODES = None, "default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"


def _number(low: float, high: float = math.inf, kinds: Any = (int, float)) -> Callable[[Any], bool]:
    return lambda value: type(value) in kinds and low <= value <= high and math.isfinite(value)


# What a value must be, by the last word of its key. A class checks the rest of its own.
_RULES: list[tuple[str, Callable[[Any], bool], str]] = [
    (
        "a whole number of at least 1",
        _number(1, kinds=[int]),
        "steps steps_per_epoch val_batches batch_size val_batch_size threads size hidden length "
        "first last count lifetime remembered points excitatory refit_steps mined scenes "
        "log_every_n_steps",
    ),
    (
        "a whole number of at least 0",
        _number(0, kinds=[int]),
        "seed workers most_iterations replayed translation held_out inhibitory",
    ),
    (
        "a share from 0 to 1",
        _number(0, 1),
        "faceless grey backlit least_precision occluded degraded renewal false_rate",
    ),
    ("a number above 0", _number(math.ulp(0)), "lr span margin beta resolution"),
    ("a number of at least 0.3", _number(0.3), "blur"),
    (
        "a number of at least 0",
        _number(0),
        "searched strength detection share turned weight_decay noise lighting",
    ),
    (
        "true or false",
        lambda value: isinstance(value, bool),
        "colour complete residual square_root signed bottom_up mirror in_order enable_progress_bar",
    ),
    (f"one of {', '.join(NETWORKS)}", lambda value: value in list(NETWORKS), "part"),
    ("null or a mode of torch.compile", lambda value: value in _COMPILE_MODES, "compile"),
    ("a path", lambda value: isinstance(value, str), "root cache start_from backgrounds proposer"),
]
_OPTIONAL = ("threads", "beta", "start_from", "backgrounds", "proposer")


def checked(config: DictConfig) -> Settings:
    """As plain lists and dicts: OmegaConf's own would end up in checkpoints, as live objects."""
    try:
        if missing := sorted(OmegaConf.missing_keys(config) - {"name"}):
            raise InputError(f"give a value for {', '.join(f'{key}=...' for key in missing)}")
        settings = cast(Settings, OmegaConf.to_container(config, resolve=True))
    except OmegaConfBaseException as error:
        raise InputError.about(str(error.full_key), error) from error
    for key, value in leaves(settings):
        word = key.rpartition(".")[2]
        for wanted, is_valid, words in _RULES:
            is_left_out = value is None and word in _OPTIONAL
            if word in words.split() and not is_left_out and not is_valid(value):
                raise InputError(f"{key} must be {wanted}, not {value!r}")
    return settings


def leaves(node: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    if isinstance(node, list) and any(isinstance(each, dict) for each in node):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        yield key, node
        return
    for name, child in node.items():
        yield from leaves(child, f"{key}.{name}" if key else name)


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
