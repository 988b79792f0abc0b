"""From checkpoints to a model folder that `Detector` and `Tracker` open."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import safetensors.torch
from hydra.utils import get_class

from facepyramid.errors import InputError
from facepyramid.export.checking import checked_graph
from facepyramid.export.parts import why_not_exported
from facepyramid.inference.networks import build_network
from facepyramid.inference.runtime.migration import PAPERS_DETECTION, PAPERS_TRACKING
from facepyramid.inference.runtime.model import (
    MANIFEST,
    METHODS,
    OPTIONAL_PARTS,
    Model,
    checksum,
    shipped_models,
)
from facepyramid.inference.runtime.settings import DetectionSettings, TrackingSettings
from facepyramid.media.files import written_whole
from facepyramid.pose import BROW_TO_CHIN
from facepyramid.pyramid import Proposer
from facepyramid.training.checkpoints import network_weights, read_checkpoint
from facepyramid.training.config.checking import blamed

# Where and how fast a run went says nothing about its weights, and paths are private.
_RECORDED = ("seed", "steps", "signed", "optimizer", "module", "examples")
_RESEARCH_SETS = {"aflw", "bioid", "caltech", "cuhk", "wider"}


def export(
    checkpoints: Sequence[Path],
    folder: Path,
    base: str | None = None,
    method: str | None = None,
    floats: bool = False,
    trusted: Sequence[str] = (),
) -> list[str]:
    """Write a model to `folder`. Parts that no checkpoint holds are copied from the model `base`:
    unless it is given, the model already in `folder`, or else the default one. They bring their
    settings. `method` chooses among those that can use the checkpoints' parts. With `floats`, the
    graphs do not compute in 8 bits. `trusted` names the researcher's own network classes that may
    be imported. Returns a line on each part's origin and terms."""
    holds_model = (folder / MANIFEST).exists()
    if folder.is_dir() and any(folder.iterdir()) and not holds_model:
        raise InputError(f"{folder}: holds other files than a model; name a new folder")
    parts: dict[str, dict[str, Any]] = {}
    files: dict[str, bytes] = {}
    origins: dict[str, str] = {}
    for path in checkpoints:
        checkpoint = read_checkpoint(path)
        config = checkpoint["facepyramid"]["config"]
        if (part := config["part"]) in parts:
            raise InputError(f"{path}: a second checkpoint of the {part}; give one for each part")
        if reason := why_not_exported(config):
            raise InputError(f"{path}: {reason}")
        if (own := config["network"].get("_target_")) not in (None, *trusted):
            raise InputError(f"{path}: needs the class {own}; add --trust {own} to import it")
        if floats:
            checkpoint.pop("ranges", None)
        with blamed(str(path)):
            parts[part], own_files = _exported(checkpoint)
        files |= own_files
        origins[part] = str(path)
    method = _method(list(parts), method)
    if holds_model and METHODS[(held := Model.open(folder)).method] != METHODS[method]:
        raise InputError(f"{folder}: holds a {held.method} model; name a new folder")
    detection, tracking = _fresh_settings(method, parts)
    # Another model's screen would drop the faces that a new likelihood was taught to find.
    unwanted = ["screen"] * ("likelihood" in parts)
    if missing := [part for part in METHODS[method] if part not in (*parts, *unwanted)]:
        model = Model.open(source := base or (folder if holds_model else "default"))
        for part in missing:
            if part in model.parts:
                parts[part], origins[part] = model.parts[part], f"the model {source}"
                parts[part].setdefault("terms", _terms(parts[part]["trained"]))
                files |= {
                    name: model.read(name) for name in (f"{part}.safetensors", f"{part}.onnx")
                }
                detection = detection.taking(part, model.detection)
                tracking = tracking.taking(part, model.tracking)
            elif part not in OPTIONAL_PARTS:
                raise InputError(f"{base}: holds no {part}")

    for name, content in files.items():
        with written_whole(folder / name) as partial:
            partial.write_bytes(content)
    parts = {part: parts[part] for part in METHODS[method] if part in parts}
    checksums = {name: checksum(files[name]) for name in sorted(files)}
    Model(folder, method, parts, checksums, detection, tracking).write_manifest()
    for part in set(METHODS[method]) - set(parts):
        for suffix in (".safetensors", ".onnx"):
            (folder / part).with_suffix(suffix).unlink(missing_ok=True)
    return [
        f"{part}: from {origins[part]}"
        + f", in {each.get('bits')} bits" * ("bits" in each)
        + f"; {each['terms']}"
        for part, each in parts.items()
    ]


def _terms(trained: dict[str, Any]) -> str:
    """As far as the recipe shows them."""
    sources = [*trained.get("faces", ()), *filter(None, [trained.get("start_from")])]
    if {*_RESEARCH_SETS, *shipped_models()} & set(sources):
        return "for research and evaluation only"
    return f"under the terms of {', '.join(sources)}"


def _fresh_settings(
    method: str, parts: dict[str, dict[str, Any]]
) -> tuple[DetectionSettings, TrackingSettings]:
    """For parts that have just been trained."""
    if method != "default":
        return DetectionSettings.read(PAPERS_DETECTION), TrackingSettings.read(PAPERS_TRACKING)
    detection = DetectionSettings()
    if "log_aspect" not in parts.get("likelihood", {}).get("network", {}).get("heads", ()):
        detection = replace(detection, oval=BROW_TO_CHIN)
    return detection, TrackingSettings()


def _method(parts: list[str], wanted: str | None) -> str:
    able = [method for method, needed in METHODS.items() if set(parts) <= set(needed)]
    if not able:
        raise InputError(f"no model is made of {' and '.join(parts)}; export them apart")
    if wanted not in (None, *able):
        raise InputError(f"these runs make a model for {' or '.join(able)}, not for {wanted}")
    return wanted or able[0]


def _exported(checkpoint: dict[str, Any]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """A part's description and files. A graph is made from its neighbour's 16-bit weights."""
    config = checkpoint["facepyramid"]["config"]
    part = config["part"]
    has_graph = part in METHODS["default"]
    weights = {
        name: (value.half() if has_graph and value.is_floating_point() else value).contiguous()
        for name, value in network_weights(checkpoint).items()
    }
    own = config["network"].get("_target_")
    network = build_network(part, config["network"], weights, get_class(own) if own else None)
    trained = {key: config[key] for key in _RECORDED} | {"steps_done": checkpoint["global_step"]}
    if proposer := trained["module"].get("proposer"):
        trained["module"] = trained["module"] | {"proposer": Path(proposer).name}
    if config.get("start_from"):
        trained["start_from"] = Path(config["start_from"]).name
    description = {"network": config["network"], "trained": trained | _data_names(config["data"])}
    description["terms"] = _terms(description["trained"])
    if isinstance(network, Proposer):
        description |= {"strides": network.strides, "multiple": network.multiple}
    files = {f"{part}.safetensors": safetensors.torch.save(weights)}
    if has_graph:
        files[f"{part}.onnx"], description["bits"] = checked_graph(
            network, checkpoint.get("ranges")
        )
    return description, files


def _data_names(data: dict[str, Any]) -> dict[str, Any]:
    root = Path(data.get("root") or data["_target_"].rpartition(".")[2])
    if "faces" not in data:
        return {"faces": {root.name: {"held_out": data.get("held_out", 0)}}}
    faces = {(root / name).name: use for name, use in data["faces"].items() if use.get("share", 1)}
    return {"faces": faces, "backgrounds": data["backgrounds"] and Path(data["backgrounds"]).name}
