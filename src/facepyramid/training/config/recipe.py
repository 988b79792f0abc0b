"""A run's recipe: the settings that decide its weights, and that a resumed run must share."""

from collections.abc import Iterable, Iterator
from typing import Any

Settings = dict[str, Any]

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
    "signed",
)
# Of these sections, only some keys belong to it.
SECTIONS = {
    "data": ("faces", "held_out", "colour", "channels"),
    "trainer": (
        "precision",
        "devices",
        "num_nodes",
        "accumulate_grad_batches",
        "gradient_clip_val",
        "gradient_clip_algorithm",
    ),
}


def recipe_of(settings: Settings) -> Settings:
    return {key: settings.get(key) for key in RECIPE} | {
        name: {key: settings[name][key] for key in keys if key in settings[name]}
        for name, keys in SECTIONS.items()
    }


def is_in_recipe(key: str) -> bool:
    """Whether overriding this dotted key can change the recipe."""
    first, *rest = key.split(".")
    return first in RECIPE or (first in SECTIONS and (not rest or rest[0] in SECTIONS[first]))


def overridden(overrides: Iterable[str]) -> dict[str, str]:
    """Each of Hydra's overrides as its key and its value."""
    return {key.lstrip("+~"): value for key, _, value in (o.partition("=") for o in overrides)}


def leaves(node: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its dotted key."""
    if isinstance(node, list) and any(isinstance(each, dict) for each in node):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        yield key, node
        return
    for name, child in node.items():
        yield from leaves(child, f"{key}.{name}" if key else name)
