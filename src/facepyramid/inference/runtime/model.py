"""An exported model: a folder with `model.json`, and the weights of each part."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

from facepyramid.errors import InputError
from facepyramid.inference.runtime.migration import migrated
from facepyramid.inference.runtime.settings import DetectionSettings, TrackingSettings
from facepyramid.media.files import written_whole
from facepyramid.pose import LANDMARKS

MODEL_VERSION = 3
MANIFEST = "model.json"
# The parts that each method of finding faces uses.
METHODS = {
    "default": ("proposer", "screen", "likelihood", "eyes"),
    "behnke": ("localiser",),
    "park": ("gaussians",),
    "liu": ("gaussians",),
    "verma": ("gaussians",),
}
OPTIONAL_PARTS = ("screen",)

_SHIPPED = Path(__file__).parents[2] / "weights"


class PatchShape(NamedTuple):
    """What a patch network reads."""

    size: int  # pixels
    span: float  # eye distances
    colour: bool = False


@dataclass(frozen=True)
class Model:
    """Two are equal when they have the same files, whatever their settings.

    Attributes:
        parts: for each part, its `network` arguments and how it was `trained`.
    """

    folder: Path
    method: str
    parts: dict[str, dict[str, Any]] = field(hash=False, repr=False)
    checksums: dict[str, str] = field(hash=False, repr=False)
    detection: DetectionSettings = field(compare=False, repr=False)
    tracking: TrackingSettings = field(compare=False, repr=False)

    @classmethod
    def open(cls, model: "str | PathLike[str] | Self") -> Self:
        if not isinstance(model, str | PathLike):
            if isinstance(model, cls):
                return model
            raise InputError(f"model must be a name or a folder, not {model!r}")
        shipped = shipped_models()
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
                return cls._described(folder.absolute(), migrated(manifest))
        except OSError as error:
            raise InputError.about(path, error) from error
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: not a whole facepyramid model description") from error
        raise InputError(f"{path}: model format {version} needs a newer facepyramid")

    @classmethod
    def _described(cls, folder: Path, manifest: dict[str, Any]) -> Self:
        method, held = manifest["method"], manifest["parts"]
        names = [name for name in METHODS[method] if name in held or name not in OPTIONAL_PARTS]
        try:
            if tuple(manifest.get("landmarks", LANDMARKS)) != LANDMARKS:
                raise ValueError(f"the landmarks must be {', '.join(LANDMARKS)}")
            detection = DetectionSettings.read(manifest["detection"])
            tracking = TrackingSettings.read(manifest["tracking"])
        except ValueError as error:
            raise InputError.about(folder / MANIFEST, error) from error
        parts = {name: held[name] for name in names}
        return cls(folder, method, parts, manifest["sha256"], detection, tracking)

    def write_manifest(self) -> None:
        manifest = {
            "format_version": MODEL_VERSION,
            "method": self.method,
            "landmarks": LANDMARKS,
            "detection": asdict(self.detection),
            "tracking": asdict(self.tracking),
            "parts": self.parts,
            "sha256": self.checksums,
        }
        with written_whole(self.folder / MANIFEST) as partial:
            partial.write_bytes(json.dumps(manifest, indent=1).encode() + b"\n")

    def is_colour(self, part: str) -> bool:
        network = self.parts[part]["network"]
        if "pyramid" in network:
            return network["pyramid"]["layers"][0].get("input_channels") == 3
        return network.get("channels") == 3

    def patch_shape(self, part: str) -> PatchShape:
        network = self.parts[part]["network"]
        return PatchShape(network["size"], network["span"], self.is_colour(part))

    def read(self, name: str) -> bytes:
        path = self._path(name)
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError.about(path, error) from error
        if checksum(content) != self.checksums.get(name):
            raise InputError(f"{path}: damaged, or from another export than {MANIFEST}")
        return content

    def _path(self, name: str) -> Path:
        """A file that several shipped models have in common is stored with one of them."""
        if not (path := self.folder / name).exists():
            for other in map(Model.open, shipped_models()):
                is_same = other.checksums.get(name) == self.checksums.get(name)
                if is_same and (other.folder / name).exists():
                    return other.folder / name
        return path


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in _SHIPPED.glob(f"*/{MANIFEST}"))


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
