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
from facepyramid.inference.runtime.engine import GRAPH_INPUT
from facepyramid.pyramid import Proposer
from facepyramid.training.calibration import Ranges

_ANY = 2**30


def onnx_graph(network: nn.Module, ranges: Ranges | None = None) -> onnx.ModelProto:
    """With the network's `ranges`, its convolutions run in 8-bit integers."""
    dimension = torch.export.Dim
    free: dict[int, Any]
    shape: tuple[int, ...]
    if isinstance(network, Proposer):
        unit = network.multiple
        shape, free = (1, 6 * unit, 8 * unit), {1: unit * dimension("h"), 2: unit * dimension("w")}
        names = [f"stride_{stride}" for stride in network.strides]
    else:
        unit = cast(int, network.size)
        shape, free = (2, unit, unit), {0: dimension("n")}
        names = list(network(torch.zeros(shape, dtype=torch.uint8)))
    shape += (3,) * (getattr(network, "channels", 1) == 3)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (torch.zeros(shape, dtype=torch.uint8),),
            input_names=[GRAPH_INPUT],
            output_names=names,
            dynamic_shapes=(free,),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    if ranges:  # Whatever follows from the weights alone must be a constant.
        onnxscript.optimizer.optimize(program.model, input_size_limit=_ANY, output_size_limit=_ANY)
    proto = program.model_proto
    if ranges:
        quantise(proto, ranges, unit)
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
