"""What a run takes over from earlier ones: its own checkpoint, or another's weights."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from lightning import Trainer
from lightning.pytorch.utilities import rank_zero_only
from torch import Tensor, nn

from facepyramid.errors import InputError
from facepyramid.inference.networks import build_network, load_weights
from facepyramid.inference.runtime.model import Model
from facepyramid.training.checkpoints import (
    CHECKPOINT_NAME,
    CHECKPOINT_VERSION,
    network_weights,
    read_checkpoint,
)
from facepyramid.training.config.recipe import RECIPE, SECTIONS, Settings, leaves, recipe_of

_ADVICE = "give the new run its own name=..."


def resumed(
    settings: Settings, checkpoint: dict[str, Any], path: Path, typed: Collection[str] | None
) -> Settings:
    """The settings with which to go on from `checkpoint`: its own recipe.

    A key that the user `typed` must agree with it. With None, every key must, unless the
    checkpoint is older than this release's recipes.
    """
    header = checkpoint["facepyramid"]
    stored = header["config"]
    if typed is None:
        typed = [*RECIPE, *SECTIONS] * (header["format_version"] == CHECKPOINT_VERSION)
    ours, theirs = (dict(leaves(recipe_of(each))) for each in (settings, stored))
    changed = sorted(key for key in ours | theirs if ours.get(key) != theirs.get(key))
    refused = [
        key
        for key in changed
        if key == "part" or any(f"{key}.".startswith(f"{each}.") for each in typed)
    ]
    if len({stored.get("experiment"), settings["experiment"]} - {None}) > 1:
        refused = ["experiment"]
    if refused:
        raise InputError(
            f"{path}: this run had other settings for {', '.join(refused[:4])}; "
            f"leave them out to resume it, or {_ADVICE}"
        )
    if changed:
        names = dict.fromkeys(key.partition(".")[0] for key in changed)
        say(f"the run keeps its own settings for {', '.join(names)}")
    kept = {key: _kept(stored.get(key), settings[key]) for key in RECIPE}
    for name, keys in SECTIONS.items():
        free = {key: value for key, value in settings[name].items() if key not in keys}
        kept[name] = free | _kept(recipe_of(stored)[name], None)
    return settings | kept


def check_labels(labels: str, checkpoint: dict[str, Any], path: Path) -> None:
    """Refuse to go on with other data. The same data in another folder is welcome."""
    if checkpoint["facepyramid"].get("labels", labels) != labels:
        raise InputError(f"{path}: this run had other labels or pictures; {_ADVICE}")


def is_finished(checkpoint: dict[str, Any], trainer: Trainer) -> bool:
    """A run that stopped early goes on if its command no longer asks for early stopping."""
    stopped = checkpoint["facepyramid"].get("stopped_early") and trainer.early_stopping_callbacks
    return bool(stopped) or checkpoint["global_step"] >= trainer.max_steps


def fingerprint(corpus: Any) -> str:
    """Of a corpus's labels and of the sizes of its pictures' files, if it is one of faces."""
    if not hasattr(corpus, "stores"):
        return ""
    digest = hashlib.sha256(repr([store.file_sizes for store in corpus.stores]).encode())
    for labels in (corpus.points, getattr(corpus, "details", np.empty(0))):
        digest.update(np.nan_to_num(labels.view(float).round(3)).tobytes())
    return digest.hexdigest()


@rank_zero_only
def say(line: str) -> None:
    print(line, flush=True)


def _kept(stored: Any, given: Any) -> Any:
    """The stored values under the given classes: a file must not choose what code runs."""
    if isinstance(stored, list):
        return [_kept(each, None) for each in stored]
    if not isinstance(stored, dict):
        if isinstance(stored, str) and "${" in stored:  # Hydra would evaluate it.
            raise InputError(f"the checkpoint's value {stored!r} is not plain")
        return stored
    given = given if isinstance(given, dict) else {}
    kept = {key: _kept(value, given.get(key)) for key, value in stored.items()}
    if "_target_" in kept:
        wanted, kept["_target_"] = kept["_target_"].rpartition(".")[2], given.get("_target_", "")
        if kept["_target_"].rpartition(".")[2] != wanted:
            raise InputError(f"the run used {wanted}; name its experiment and groups")
    return kept


def load_start(network: nn.Module, part: str, source: str) -> None:
    """`source` is a run's folder, a checkpoint or a model."""
    try:
        network.load_state_dict(_stored(part, source)[1])
    except RuntimeError as error:
        raise InputError(f"{source}: its {part} has another shape than this run's") from error


def trained_network(part: str, source: str, own_class: type[nn.Module] | None = None) -> nn.Module:
    """From a run's folder, a checkpoint or a model. One whose config names its class by
    `_target_` needs that `own_class`."""
    return build_network(part, *_stored(part, source), own_class)


def _stored(part: str, source: str) -> tuple[Settings, dict[str, Tensor]]:
    """A network's arguments and weights."""
    path = Path(source).expanduser()
    if path.is_file() or (path / CHECKPOINT_NAME).exists():
        checkpoint = read_checkpoint(path)
        return checkpoint["facepyramid"]["config"]["network"], network_weights(checkpoint)
    if len(path.parts) > 1 and not path.exists():
        raise InputError(f"there is no {source}; train that run first")
    model = Model.open(source)
    weights = load_weights(part, model)
    return model.parts[part]["network"], weights
