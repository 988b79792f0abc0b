"""An exported model: a folder with `model.json`, and a graph and weights for each part."""

import hashlib
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from facepyramid.errors import InputError

MODEL_VERSION = 1
MANIFEST = "model.json"
PARTS = ("proposer", "likelihood", "eyes")

_SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class Model:
    """`parts` holds, for each part, its `network` arguments and how it was `trained`."""

    folder: Path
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
                parts = {name: manifest["parts"][name] for name in PARTS}
                return cls(folder.absolute(), parts, manifest["sha256"])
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
