"""An ONNX graph's convolutions, the sums between them and the layer after them, in 8-bit integers.

ONNX Runtime's `quantize_static` is not used because its graphs are slower: 1.5 times for the
proposer and 1.2 for the likelihood. It neither folds pixels into channels nor keeps a backward
template's enlargement in bytes.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from facepyramid.training.calibration import Ranges

# Weights take 7 bits. With 8, a CPU without VNNI would overflow as it adds pairs of products.
_WEIGHT_LEVELS = 63
_GROUP = 4  # The fast kernels need a multiple of this many input channels.


class _Bytes(NamedTuple):
    """A uint8 tensor whose 0 and 255 stand for about `low` and `high`."""

    name: str
    low: float
    high: float

    @property
    def step(self) -> np.float32:
        return np.float32(max(self.high - self.low, 1e-6) / 255)

    @property
    def zero(self) -> np.uint8:
        return np.uint8(round(-self.low / self.step))


def quantise(
    model: onnx.ModelProto, ranges: Ranges, multiple: int, alike: Sequence[Sequence[str]] = ()
) -> tuple[list[list[str]], set[str]]:
    """Rewrite `model` in place. Its input's width is always a multiple of `multiple`.

    The tensors in each group of `alike` get one type and one step, so that any can stand in for
    another. Returns what those are now called, and the names of all activity that is in bytes.
    """
    rewriter = _Rewriter(model.graph, ranges, multiple % _GROUP == 0)
    for group in alike:
        rewriter.share_range(group)
    renamed = {name: name for group in alike for name in group}
    for node in model.graph.node:
        rewriter.rewrite(node)
        if (result := node.output[0]) in renamed:
            renamed[result] = rewriter.one_form(result)
    for output in model.graph.output:
        rewriter.as_floats(output.name)
    used = {name for node in rewriter.nodes for name in node.input}
    for field in ("node", "initializer", "value_info"):
        model.graph.ClearField(field)
    model.graph.node.extend(rewriter.nodes)
    model.graph.initializer.extend(
        numpy_helper.from_array(value, name)
        for name, value in rewriter.constants.items()
        if name in used
    )
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return [[renamed[name] for name in group] for group in alike], rewriter.in_bytes


def _whole(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights as integers, and each output's step."""
    peaks = abs(weight).max(tuple(range(1, weight.ndim)), keepdims=True)
    steps = (peaks.clip(1e-4) / _WEIGHT_LEVELS).astype(np.float32)
    return (weight / steps).round().astype(np.int8), steps.ravel()


class _Rewriter:
    def __init__(self, graph: onnx.GraphProto, ranges: Ranges, whole_groups: bool) -> None:
        self._whole_groups = whole_groups
        self.nodes: list[onnx.NodeProto] = []
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._outputs = {each.name for each in graph.output}
        self._bytes: dict[str, _Bytes] = {}
        self._floats = {each.name for each in graph.input} | set(self.constants) | {""}
        self._seen, self._given, calls = {}, {}, iter(ranges)
        for node in (node for node in graph.node if node.op_type == "Conv"):
            # The graph lacks the calls whose results were not used.
            shape = list(self.constants[node.input[1]].shape)
            call = next(call for call in calls if call["shape"].tolist() == shape)
            self._seen[node.input[0]] = call["input"].numpy()
            self._given[node.output[0]] = call["output"].numpy()
        uses = Counter(name for node in graph.node for name in node.input)
        self._rectified = {
            node.input[0]: node.output[0]
            for node in graph.node
            if node.op_type == "Relu" and uses[node.input[0]] == 1
        }

    def rewrite(self, node: onnx.NodeProto) -> None:
        sources, result = [self._bytes.get(name) for name in node.input], node.output[0]
        settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "Conv":
            self._convolve(node, settings)
        elif node.op_type == "Gemm" and sources[0] and settings.get("transB"):
            weight, bias = (self.constants[name] for name in node.input[1:])
            (whole, steps), (name, step, zero) = _whole(weight), self._operand(sources[0])
            operands = [name, whole.T, step, steps, zero, np.zeros(len(whole), np.int8), bias]
            self._add("MatMulIntegerToFloat", operands, result, domain="com.microsoft")
        elif node.op_type == "Add" and any(sources) and all(map(self._is_known, node.input)):
            a, b = map(self._as_bytes, node.input)
            total = self._result(result, a.low + b.low, a.high + b.high)
            operands = [*self._operand(a), *self._operand(b), *self._operand(total)[1:]]
            self._add("QLinearAdd", operands, total.name, domain="com.microsoft")
        elif node.op_type == "Relu" and sources[0] and sources[0].low == 0:
            self._bytes[result] = sources[0]  # Saturation at 0 has done it.
        elif node.op_type == "Resize" and sources[0] and node.input[0] in self._given:
            self._double(sources[0], self._given[node.input[0]].shape[1], result)
        elif node.op_type in ("Transpose", "Reshape") and sources[0]:
            rest = map(self.as_floats, node.input[1:])
            moved = self._add(node.op_type, [sources[0].name, *rest], **settings)
            self._bytes[result] = sources[0]._replace(name=moved)
        else:
            self._add(node.op_type, list(map(self.as_floats, node.input)), *node.output, **settings)

    def share_range(self, names: Sequence[str]) -> None:
        if seen := [self._seen[name] for name in names if name in self._seen]:
            self._seen |= dict.fromkeys(names, np.array([np.min(seen), np.max(seen)]))

    def one_form(self, name: str) -> str:
        """The one tensor from which all later nodes take the result that was just written: bytes
        if a convolution reads it, and else floats."""
        if name not in self._seen:
            self.as_floats(name)
            self._bytes.pop(name, None)
            return name
        if name not in self._bytes:
            self._as_bytes(name)
            self.nodes[-2].output[0] = self.nodes[-1].input[0] = f"{name}.exact"
            self._floats.remove(name)
        return self._bytes[name].name

    @property
    def in_bytes(self) -> set[str]:
        return {each.name for each in self._bytes.values()}

    def as_floats(self, name: str) -> str:
        if name not in self._floats:
            self._add("DequantizeLinear", self._operand(self._bytes[name]), name)
        return name

    def _convolve(self, node: onnx.NodeProto, settings: dict[str, Any]) -> None:
        result, weight = node.output[0], self.constants[node.input[1]]
        bias = self.constants[node.input[2]] if node.input[2:] else np.zeros(len(weight))
        source, given = self._as_bytes(node.input[0]), self._given[result]
        if result in self._outputs:  # Its channels mean different things: each has its own step.
            steps = (abs(given).max(0).clip(1e-3) / 127).astype(np.float32)
            weight, bias = weight / steps[:, None, None, None], bias / steps
            target = _Bytes(f"{result}.bytes", -128, 127)
        else:
            target = self._result(result, given.min(), given.max())
        (stride, _), (padding, *_) = settings["strides"], settings["pads"]
        is_folded = stride in (2, _GROUP) and weight.shape[3] == stride + 2 * padding
        if weight.shape[1] < _GROUP and is_folded and padding <= _GROUP and self._whole_groups:
            self._convolve_pixels(source, weight, bias, target, stride, padding)
        else:
            self._add_convolution(source, weight, bias, target, settings)
        if result in self._outputs:
            zeros = np.full(len(weight), target.zero)
            self._add("DequantizeLinear", [target.name, steps, zeros], result)

    def _convolve_pixels(
        self,
        source: _Bytes,
        weight: np.ndarray,
        bias: np.ndarray,
        target: _Bytes,
        stride: int,
        padding: int,
    ) -> None:
        """Each four pixels of a row become the channels of one cell, which gives all of their
        outputs. With channels last no byte moves, and the convolution is several times as fast."""
        count, channels, window, _ = weight.shape
        rows = self._add("Transpose", [source.name], perm=[0, 2, 3, 1])
        rows = self._add("Reshape", [rows, np.array([0, 0, -1, _GROUP * channels])])
        cells = source._replace(name=self._add("Transpose", [rows], perm=[0, 3, 1, 2]))
        beside = int(padding > 0)  # cells that a window reaches into, on either side
        wide = np.zeros((_GROUP // stride, count, window, (1 + 2 * beside) * _GROUP, channels))
        for n, own in enumerate(wide):
            first = beside * _GROUP + n * stride - padding
            own[:, :, first : first + window] = weight.transpose(0, 2, 3, 1)
        folded = wide.reshape(-1, window, 1 + 2 * beside, _GROUP * channels).transpose(0, 3, 1, 2)
        joined = target._replace(name=f"{target.name}.joined")
        settings = {"strides": [stride, 1], "pads": [padding, beside] * 2}
        self._add_convolution(cells, folded, np.tile(bias, len(wide)), joined, settings)
        rows = self._add("Transpose", [joined.name], perm=[0, 2, 3, 1])
        rows = self._add("Reshape", [rows, np.array([0, 0, -1, count])])
        self._add("Transpose", [rows], target.name, perm=[0, 3, 1, 2])

    def _double(self, source: _Bytes, channels: int, result: str) -> None:
        """A backward template's enlargement, as copies of whole cells and rows: Resize is slow."""
        cells = self._add("Transpose", [source.name], perm=[0, 2, 3, 1])
        for axis in (3, 2):
            cells = self._add("Concat", [cells, cells], axis=axis)
        cells = self._add("Reshape", [cells, np.array([0, -1, 0, channels])])
        self._bytes[result] = source._replace(
            name=self._add("Transpose", [cells], perm=[0, 3, 1, 2])
        )

    def _add_convolution(
        self,
        source: _Bytes,
        weight: np.ndarray,
        bias: np.ndarray,
        target: _Bytes,
        settings: dict[str, Any],
    ) -> None:
        whole, steps = _whole(weight)
        offsets = (bias / (steps * source.step)).round().astype(np.int32)
        operands = [*self._operand(source), whole, steps, np.int8(0), target.step, target.zero]
        self._add("QLinearConv", [*operands, offsets], target.name, **settings)

    def _result(self, name: str, low: float, high: float) -> _Bytes:
        if rectified := self._rectified.get(name):
            low, high = 0, self._seen[rectified][1] if rectified in self._seen else high
        self._bytes[name] = _Bytes(f"{name}.bytes", min(float(low), 0), max(float(high), 0))
        return self._bytes[name]

    def _is_known(self, name: str) -> bool:
        return name in self._bytes or name in self.constants

    def _as_bytes(self, name: str) -> _Bytes:
        if name not in self._bytes:
            values = self.constants[name] if name in self.constants else self._seen[name]
            made = self._result(name, values.min(), values.max())
            self._add("QuantizeLinear", [name, made.step, made.zero], made.name)
        return self._bytes[name]

    @staticmethod
    def _operand(tensor: _Bytes) -> list[Any]:
        return [tensor.name, tensor.step, tensor.zero]

    def _add(self, kind: str, operands: list[Any], *results: str, **settings: Any) -> str:
        """An operand is a tensor's name or a constant."""
        results = results or (f"step{len(self.nodes)}",)
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self.nodes.append(helper.make_node(kind, names, results, **settings))
        self._floats.update(results)
        return results[0]

    def _constant(self, value: Any) -> str:
        """Equal ones are stored once: each iteration of a pyramid has the same weights."""
        value = np.asarray(value)
        for name, other in self.constants.items():
            if other.dtype == value.dtype and np.array_equal(other, value):
                return name
        self.constants[name := f"constant{len(self.constants)}"] = value
        return name
