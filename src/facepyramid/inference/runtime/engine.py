"""How inference sees the networks, and the engine that runs their graphs without torch."""

import ctypes
import functools
import os
import weakref
from typing import Any, Protocol

import numpy as np
import onnxruntime

from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Pixels
from facepyramid.networks.heads import EYE_HEADS, LIKELIHOOD_HEADS, WIDTHS, columns

GRAPH_INPUT = "pixels"
ITERATIONS = "iterations"  # the int64 constant in the proposer's graph that holds its T

# What protobuf puts before that constant's eight bytes: its name, and the tag of `raw_data`.
_BEFORE_ITERATIONS = b"\x42%c%s\x4a\x08" % (len(ITERATIONS), ITERATIONS.encode())

Outputs = dict[str, np.ndarray]

# Before format 3, a patch network's graph had one output, which held these side by side.
_UNNAMED = {"likelihood": columns(LIKELIHOOD_HEADS), "eyes": columns(EYE_HEADS)}

_threaded: weakref.WeakSet[Any] = weakref.WeakSet()


def _keep_for_ever() -> None:
    """A forked child has none of a session's threads, and to free it would wait for them."""
    for session in _threaded:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):  # Windows does not fork.
    os.register_at_fork(after_in_child=_keep_for_ever)


class Engine(Protocol):
    """A model's loaded networks. It has no state, so detectors, trackers and threads share it."""

    patches_at_once: int
    pictures_at_once: int

    def run(self, part: str, pixels: Pixels) -> Outputs:
        """A part's named outputs for (N, H, W) grey levels or (N, H, W, 3) RGB. The proposer's
        are in the order of its strides."""
        ...


class OnnxEngine:
    patches_at_once = 64  # Their activations stay in the cache.
    pictures_at_once = 1

    def __init__(self, model: Model, threads: int, iterations: int | None = None) -> None:
        self._arguments = model, threads, iterations
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        # Idle threads of one graph would otherwise spin on the cores that the next one needs.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._graphs = {}
        for part in model.parts:
            graph = model.read(f"{part}.onnx")
            if part == "proposer" and iterations:
                graph = with_iterations(graph, iterations)
            session = onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
            if threads > 1:
                _threaded.add(session)
            names = [output.name for output in session.get_outputs()]
            self._graphs[part] = session, names, None if names[0] in WIDTHS else _UNNAMED.get(part)

    def run(self, part: str, pixels: Pixels) -> Outputs:
        session, names, unnamed = self._graphs[part]
        if part == "proposer" and len(pixels) > 1:  # Its graph takes one picture.
            each = [session.run(names, {GRAPH_INPUT: one[None]}) for one in pixels]
            outputs = list(map(np.concatenate, zip(*each, strict=True)))
        else:
            outputs = session.run(names, {GRAPH_INPUT: pixels})
        if unnamed:
            return {name: outputs[0][:, where] for name, where in unnamed.items()}
        return dict(zip(names, outputs, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_onnx_engine, self._arguments


@functools.lru_cache(maxsize=4)
def shared_onnx_engine(model: Model, threads: int, iterations: int | None) -> OnnxEngine:
    return OnnxEngine(model, threads, iterations)


def has_iterations(graph: bytes) -> bool:
    """Earlier exports are unrolled for one T, as is a pyramid that was trained for T = 1."""
    return graph.count(_BEFORE_ITERATIONS) == 1


def with_iterations(graph: bytes, iterations: int) -> bytes:
    """The constant is changed where it stands, since inference does without the onnx package."""
    at = graph.index(_BEFORE_ITERATIONS) + len(_BEFORE_ITERATIONS)
    return graph[:at] + np.array(iterations, "<i8").tobytes() + graph[at + 8 :]
