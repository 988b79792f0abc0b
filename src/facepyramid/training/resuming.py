"""What a run takes over from earlier ones: its own checkpoint, or another's weights."""

from pathlib import Path
from typing import Any

from torch import Tensor, nn

from facepyramid.errors import InputError
from facepyramid.inference.networks import build_network, load_weights
from facepyramid.inference.runtime.model import Model
from facepyramid.training.checkpoints import CHECKPOINT_NAME, network_weights, read_checkpoint
from facepyramid.training.settings import Settings

# What a resumed run must share with the run that it continues.
RECIPE = (
    "part",
    "network",
    "optimizer",
    "module",
    "examples",
    "seed",
    "steps",
    "steps_per_epoch",
    "start_from",
)
_DATA_RECIPE = ("faces", "held_out", "colour")


def resumed(settings: Settings, checkpoint: Path) -> Settings:
    """The settings with which to go on from `checkpoint`."""
    stored = read_checkpoint(checkpoint)["facepyramid"]["config"]
    if settings["keep_recipe"]:
        settings = settings | {key: _kept(stored.get(key), settings[key]) for key in RECIPE}
        data = {key: stored["data"][key] for key in _DATA_RECIPE if key in stored["data"]}
        return settings | {"data": settings["data"] | data}
    changed = [key for key in RECIPE if stored.get(key) != settings[key]]
    changed += [
        f"data.{key}"
        for key in _DATA_RECIPE
        if stored["data"].get(key) != settings["data"].get(key)
    ]
    if changed:
        raise InputError(
            f"{checkpoint}: this run had other settings for {', '.join(changed)}; "
            "add keep_recipe=true to resume it with those, or give the new run its own name=..."
        )
    return settings


def _kept(stored: Any, given: Any) -> Any:
    """The stored values under the given classes: a file must not choose what code runs."""
    if isinstance(stored, list):
        return [_kept(each, None) for each in stored]
    if not isinstance(stored, dict):
        if isinstance(stored, str) and "${" in stored:  # Hydra would evaluate it.
            raise InputError(f"keep_recipe: the stored value {stored!r} is not plain")
        return stored
    given = given if isinstance(given, dict) else {}
    kept = {key: _kept(value, given.get(key)) for key, value in stored.items()}
    if "_target_" in kept:
        wanted, kept["_target_"] = kept["_target_"].rpartition(".")[2], given.get("_target_", "")
        if kept["_target_"].rpartition(".")[2] != wanted:
            raise InputError(f"keep_recipe: the run used {wanted}; name its experiment and groups")
    return kept


def load_start(network: nn.Module, part: str, source: str) -> None:
    """`source` is a run's folder, a checkpoint or a model."""
    try:
        network.load_state_dict(_stored(part, source)[1])
    except RuntimeError as error:
        raise InputError(f"{source}: its {part} has another shape than this run's") from error


def trained_network(part: str, source: str) -> nn.Module:
    """From a run's folder, a checkpoint or a model."""
    return build_network(part, *_stored(part, source))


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
