"""From checkpoints to a model folder that `Detector` and `Tracker` open."""

import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import safetensors.torch
import torch
from torch import nn

from facepyramid.errors import InputError
from facepyramid.inference.engine import GRAPH_INPUT
from facepyramid.inference.model import MANIFEST, MODEL_VERSION, PARTS, Model, checksum
from facepyramid.inference.networks import build_network
from facepyramid.media.files import written_whole
from facepyramid.pyramid import Proposer
from facepyramid.training.checkpoints import read_checkpoint

# Where and how fast a run went says nothing about its weights, and paths are private.
_RECORDED = ("seed", "steps", "optimizer", "module", "examples")


def export(checkpoints: Sequence[Path], folder: Path, base: str | None = None) -> None:
    """Write a model to `folder`. Parts that no checkpoint holds are copied from the model `base`:
    unless it is given, the model already in `folder`, or else the default one."""
    holds_model = (folder / MANIFEST).exists()
    if folder.is_dir() and any(folder.iterdir()) and not holds_model:
        raise InputError(f"{folder}: holds other files than a model; name a new folder")
    parts: dict[str, dict[str, Any]] = {}
    files: dict[str, bytes] = {}
    for path in checkpoints:
        checkpoint = read_checkpoint(path)
        part = checkpoint["facepyramid"]["config"]["part"]
        if part in parts:
            raise InputError(f"{path}: a second checkpoint of the {part}; give one for each part")
        parts[part], files[f"{part}.safetensors"], files[f"{part}.onnx"] = _exported(checkpoint)
    for part in PARTS:
        if part not in parts:
            model = Model.open(base or (folder if holds_model else "default"))
            parts[part] = model.parts[part]
            files |= {name: model.read(name) for name in (f"{part}.safetensors", f"{part}.onnx")}

    manifest = {
        "format_version": MODEL_VERSION,
        "parts": {part: parts[part] for part in PARTS},
        "sha256": {name: checksum(files[name]) for name in sorted(files)},
    }
    files[MANIFEST] = json.dumps(manifest, indent=1).encode() + b"\n"
    for name, content in files.items():
        with written_whole(folder / name) as partial:
            partial.write_bytes(content)


def _exported(checkpoint: dict[str, Any]) -> tuple[dict[str, Any], bytes, bytes]:
    """A part's description, weights and graph. Both files store the same 16-bit weights."""
    config = checkpoint["facepyramid"]["config"]
    weights = {
        name.removeprefix("network."): value.half().contiguous()
        for name, value in checkpoint["state_dict"].items()
    }
    network = build_network(config["part"], config["network"], weights)
    faces = {name: use for name, use in config["data"]["faces"].items() if use.get("share", 1)}
    trained = {key: config[key] for key in _RECORDED} | {
        "steps_done": checkpoint["global_step"],
        "faces": {Path(name).name: use for name, use in faces.items()},
        "backgrounds": Path(config["data"]["backgrounds"]).name,
    }
    description = {"network": config["network"], "trained": trained}
    if isinstance(network, Proposer):
        description |= {"strides": network.strides, "multiple": network.multiple}
    return description, safetensors.torch.save(weights), _graph(network).SerializeToString()


def _graph(network: nn.Module) -> onnx.ModelProto:
    dimension = torch.export.Dim
    free: dict[int, Any]
    if isinstance(network, Proposer):
        unit = network.multiple
        shape, free = (1, 6 * unit, 8 * unit), {1: unit * dimension("h"), 2: unit * dimension("w")}
    else:
        shape, free = (2, network.size, network.size), {0: dimension("n")}  # type: ignore[assignment]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=[GRAPH_INPUT],
            dynamic_shapes=(free,),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    _store_as_half(proto.graph)
    # The exporter notes each node's source file and line.
    for entry in (
        proto.graph,
        *proto.graph.node,
        *proto.graph.value_info,
        *proto.graph.initializer,
    ):
        entry.ClearField("metadata_props")
    onnx.checker.check_model(proto)
    return proto


def _store_as_half(graph: onnx.GraphProto) -> None:
    """Halve the file where that loses nothing. ONNX Runtime undoes it once, as it loads."""
    for tensor in graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.ndim > 1:
            half = values.astype(np.float16)
            if np.array_equal(half, values):
                tensor.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
                cast = onnx.helper.make_node(
                    "Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT
                )
                graph.node.insert(0, cast)
