"""A finished run's last metrics, as a file in its folder."""

import json
from pathlib import Path

from facepyramid.media.files import written_whole

_NAME = "metrics.json"


def write_results(folder: Path, metrics: dict[str, float]) -> None:
    with written_whole(folder / _NAME) as partial:
        partial.write_text(json.dumps(metrics, indent=1) + "\n", "utf-8")


def read_results(folder: Path) -> dict[str, float]:
    """Empty for a run that has not finished."""
    path = folder / _NAME
    return json.loads(path.read_bytes()) if path.exists() else {}


def headline(metrics: dict[str, float]) -> dict[str, float]:
    """Those by which runs are compared: of the validation, and not for each iteration."""
    return {
        name: value
        for name, value in metrics.items()
        if name.startswith(("val/", "test/")) and "error_at" not in name
    }
