"""Which runs can become part of a model."""

from collections.abc import Mapping
from typing import Any

from facepyramid.inference.runtime.model import METHODS


def why_not_exported(config: Mapping[str, Any]) -> str | None:
    """None for a run whose network `Detector` can use."""
    part = config["part"]
    if not any(part in parts for parts in METHODS.values()):
        return f"Detector has no use for a {part}; load it with trained_network"
    if part == "localiser" and config["data"].get("colour"):
        return "was trained on colour, but Detector reads grey levels for it"
    return None
