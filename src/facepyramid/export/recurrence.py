"""A proposer's graph whose number of iterations can be changed as it is loaded.

The graph holds the first iteration, then `If(iterations == T)` the others unrolled, else a `Loop`
over the last of them, and then the readouts. `iterations` is a constant, so ONNX Runtime keeps only
one branch: the model's own T costs what it would alone, and both branches share the weights.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from facepyramid.inference.runtime.engine import GRAPH_INPUT, ITERATIONS
from facepyramid.pyramid import Proposer, State
from facepyramid.pyramid.network import LayerSpec

_Nodes = list[onnx.NodeProto]
_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]


class Carried(NamedTuple):
    """One layer's activity after the first, the last but one and the last iteration."""

    first: str
    before: str
    last: str


class WithStates(nn.Module):
    """A proposer whose outputs go on with the activity of each layer that changes, so that the
    exported graph has names for it."""

    def __init__(self, proposer: Proposer, example: Tensor) -> None:
        super().__init__()
        self.proposer, self.training = proposer, proposer.training
        _, states = self._run(example)
        self.carried: list[Carried] = []
        self._places: dict[str, tuple[int, int]] = {}
        for z in _changing(proposer.pyramid.specs) if len(states) > 1 else ():
            places = [(t, z) for t in (0, len(states) - 2, len(states) - 1)]
            self.carried.append(Carried(*(f"layer_{z}_after_{t + 1}" for t, _ in places)))
            self._places |= zip(self.carried[-1], places, strict=True)
        self.state_names = list(self._places)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        outputs, states = self._run(pictures)
        return [*outputs, *(states[t][z] for t, z in self._places.values())]

    def _run(self, pictures: Tensor) -> tuple[list[Tensor], list[State]]:
        states: list[State] = []
        with self.proposer.pyramid.register_forward_hook(lambda *call: states.extend(call[-1])):
            return self.proposer(pictures), states


def _changing(specs: Sequence[LayerSpec]) -> list[int]:
    """The layers that recurrence reaches. None at all where a layer only passes a still one on:
    the exporter merges its iterations, which can then not be told apart."""
    layers: list[int] = []
    for z, spec in enumerate(specs):
        if spec.lateral or spec.backward or spec.inhibition or (spec.forward and z - 1 in layers):
            layers.append(z)
        elif spec.forward:
            return []
    return layers


def roll_up(
    graph: onnx.GraphProto, carried: Sequence[Carried], own: int, in_bytes: Collection[str]
) -> None:
    """Rewrite in place a graph that is unrolled `own` times. `in_bytes` is its uint8 activity."""
    nodes, (firsts, befores, lasts) = list(graph.node), zip(*carried, strict=True)
    tail = _between(nodes, lasts, outputs := [output.name for output in graph.output])
    read = [each for each in carried if each.last in _inputs(tail)]
    unrolled = _between(nodes, firsts, [each.last for each in read])
    step = _between(nodes, befores, lasts)
    chosen = {each.last: f"{each.last}.chosen" for each in read}
    results = [_tensor(each.last, each.last in in_bytes) for each in read]
    choice = [
        helper.make_node("Constant", [], ["own_iterations"], value_int=own),
        helper.make_node("Equal", [ITERATIONS, "own_iterations"], ["is_own"]),
        helper.make_node(
            "If",
            ["is_own"],
            list(chosen.values()),
            then_branch=helper.make_graph(unrolled, "unrolled", [], results),
            else_branch=helper.make_graph(
                _loop(nodes, step, carried, in_bytes), "looped", [], results
            ),
        ),
    ]
    later = _between(nodes, firsts, lasts) + tail
    wanted = _inputs(unrolled + step + tail).union(firsts, outputs)
    head = _needed(nodes, wanted - {name for node in later for name in node.output})
    rolled = [*head, *choice, *_renamed(tail, chosen)]
    graph.CopyFrom(
        helper.make_graph(rolled, graph.name, graph.input, graph.output, graph.initializer)
    )
    graph.initializer.append(numpy_helper.from_array(np.array(own, np.int64), ITERATIONS))


def _loop(
    nodes: _Nodes, step: _Nodes, carried: Sequence[Carried], in_bytes: Collection[str]
) -> _Nodes:
    """From `first` to `last`. What does not change, such as the response to the picture, stays
    outside. Bytes cross the border with channels last, as their convolutions have them."""

    def moved(source: str, result: str, like: str, order: list[int]) -> onnx.NodeProto:
        if like in in_bytes:
            return helper.make_node("Transpose", [source], [result], perm=order)
        return helper.make_node("Identity", [source], [result])

    own = [*(each.before for each in carried), *(name for node in step for name in node.output)]
    still = sorted(_inputs(step) & _dependent(nodes, [GRAPH_INPUT]) & set(in_bytes) - set(own))
    inner = {name: f"{name}.looped" for name in (*own, *still)}
    body = [
        helper.make_node("Identity", ["goes_on"], ["went_on"]),
        *(moved(f"{name}.held", inner[name], name, _CHANNELS_FIRST) for name in still),
        *(moved(f"{last}.in", inner[before], last, _CHANNELS_FIRST) for _, before, last in carried),
        *_renamed(step, inner),
        *(moved(inner[last], f"{last}.out", last, _CHANNELS_LAST) for *_, last in carried),
    ]
    count, goes_on, went_on = (
        helper.make_tensor_value_info(name, TensorProto.BOOL if n else TensorProto.INT64, [])
        for n, name in enumerate(("count", "goes_on", "went_on"))
    )
    given, taken = (
        [_tensor(f"{last}.{end}", last in in_bytes) for *_, last in carried]
        for end in ("in", "out")
    )
    return [
        helper.make_node("Constant", [], ["one"], value_int=1),
        helper.make_node("Sub", [ITERATIONS, "one"], ["repeats"]),
        *(moved(name, f"{name}.held", name, _CHANNELS_LAST) for name in still),
        *(moved(first, f"{last}.start", last, _CHANNELS_LAST) for first, _, last in carried),
        helper.make_node(
            "Loop",
            ["repeats", "", *(f"{last}.start" for *_, last in carried)],
            [f"{last}.end" for *_, last in carried],
            body=helper.make_graph(body, "iteration", [count, goes_on, *given], [went_on, *taken]),
        ),
        *(moved(f"{last}.end", last, last, _CHANNELS_FIRST) for *_, last in carried),
    ]


def _tensor(name: str, is_bytes: bool) -> onnx.ValueInfoProto:
    kind = TensorProto.UINT8 if is_bytes else TensorProto.FLOAT
    return helper.make_tensor_value_info(name, kind, [None] * 4)


def _inputs(nodes: _Nodes) -> set[str]:
    return {name for node in nodes for name in node.input}


def _between(nodes: _Nodes, sources: Collection[str], results: Iterable[str]) -> _Nodes:
    """The nodes that lead from the sources to the results."""
    needed = _needed([node for node in nodes if node.output[0] not in sources], results)
    dependent = _dependent(needed, sources)
    return [node for node in needed if node.output[0] in dependent]


def _needed(nodes: _Nodes, results: Iterable[str]) -> _Nodes:
    wanted, needed = set(results), []
    for node in reversed(nodes):
        if wanted.intersection(node.output):
            wanted.update(node.input)
            needed.append(node)
    return needed[::-1]


def _dependent(nodes: _Nodes, sources: Iterable[str]) -> set[str]:
    names = set(sources)
    for node in nodes:
        if names.intersection(node.input):
            names.update(node.output)
    return names


def _renamed(nodes: _Nodes, names: Mapping[str, str]) -> _Nodes:
    copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    for node in copies:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]
    return copies
