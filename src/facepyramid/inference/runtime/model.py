"""An exported model: a folder with `model.json`, and the weights of each part."""

import hashlib
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from facepyramid.errors import InputError

MODEL_VERSION = 2
MANIFEST = "model.json"
# The parts that each method of finding faces needs.
METHODS = {
    "default": ("proposer", "likelihood", "eyes"),
    "behnke": ("localiser",),
    "park": ("gaussians",),
    "liu": ("gaussians",),
    "verma": ("gaussians",),
}

_SHIPPED = Path(__file__).parents[2] / "weights"


@dataclass(frozen=True)
class Model:
    """`parts` holds, for each part, its `network` arguments and how it was `trained`."""

    folder: Path
    method: str
    parts: dict[str, dict[str, Any]]
    checksums: dict[str, str]

    @classmethod
    def open(cls, model: str | PathLike[str]) -> Self:
        shipped = sorted(path.parent.name for path in _SHIPPED.glob(f"*/{MANIFEST}"))
        folder = _SHIPPED / model if model in shipped else Path(model)
        path = folder / MANIFEST
        if not path.is_file():
            raise InputError(
                f"{model}: neither a shipped model ({', '.join(shipped)}) "
                "nor a folder that `facepyramid export` wrote"
            )
        try:
            manifest = json.loads(path.read_bytes())
            if (version := manifest["format_version"]) <= MODEL_VERSION:
                method = manifest["method"] if version > 1 else "default"
                parts = {name: manifest["parts"][name] for name in METHODS[method]}
                return cls(folder.absolute(), method, parts, manifest["sha256"])
        except OSError as error:
            raise InputError.about(path, error) from error
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: not a whole facepyramid model description") from error
        raise InputError(f"{path}: model format {version} needs a newer facepyramid")

    def read(self, name: str) -> bytes:
        path = self.folder / name
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError.about(path, error) from error
        if checksum(content) != self.checksums.get(name):
            raise InputError(f"{path}: damaged, or from another export than {MANIFEST}")
        return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
