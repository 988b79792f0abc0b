"""The default model's networks as ONNX graphs."""

import logging
import warnings
from typing import Any, cast

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from torch import nn

from facepyramid.export.quantisation import quantise
from facepyramid.export.recurrence import Carried, WithStates, roll_up
from facepyramid.inference.runtime.engine import GRAPH_INPUT
from facepyramid.pyramid import Proposer
from facepyramid.training.calibration import Ranges

_ANY = 2**30


def onnx_graph(network: nn.Module, ranges: Ranges | None = None) -> onnx.ModelProto:
    """With the network's `ranges`, its convolutions run in 8-bit integers."""
    dimension = torch.export.Dim
    colour = (3,) * (getattr(network, "channels", 1) == 3)
    carried: list[Carried] = []
    if isinstance(network, Proposer):
        unit, names = network.multiple, [f"stride_{stride}" for stride in network.strides]
        pixels = torch.zeros(1, 6 * unit, 8 * unit, *colour, dtype=torch.uint8)
        free = {1: unit * dimension("h"), 2: unit * dimension("w")}
        exposed = WithStates(network, pixels)
        proto = _traced(exposed, pixels, free, names + exposed.state_names, bool(ranges))
        del proto.graph.output[len(names) :]
        carried = exposed.carried
    else:
        unit = cast(int, network.size)
        pixels = torch.zeros(2, unit, unit, *colour, dtype=torch.uint8)
        proto = _traced(network, pixels, {0: dimension("n")}, list(network(pixels)), bool(ranges))
    in_bytes: set[str] = set()
    if ranges:
        alike, in_bytes = quantise(proto, ranges, unit, carried)
        carried = [Carried(*each) for each in alike]
    _store_as_half(proto.graph)
    # The exporter notes each node's source file and line.
    for entry in (
        proto.graph,
        *proto.graph.node,
        *proto.graph.value_info,
        *proto.graph.initializer,
    ):
        entry.ClearField("metadata_props")
    if carried:
        roll_up(proto.graph, carried, cast(int, network.steps), in_bytes)
    onnx.checker.check_model(proto)
    return proto


def _traced(
    network: nn.Module, pixels: torch.Tensor, free: dict[int, Any], names: list[str], folded: bool
) -> onnx.ModelProto:
    """If `folded`, whatever follows from the weights alone is a constant, as quantising needs."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (pixels,),
            input_names=[GRAPH_INPUT],
            output_names=names,
            dynamic_shapes=(free,),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    if folded:
        onnxscript.optimizer.optimize(program.model, input_size_limit=_ANY, output_size_limit=_ANY)
    return program.model_proto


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
