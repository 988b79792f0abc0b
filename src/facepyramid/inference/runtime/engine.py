"""How inference sees the networks, and the engine that runs their graphs without torch."""

from typing import Any, Protocol

import numpy as np
import onnxruntime

from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Pixels

GRAPH_INPUT = "pixels"


class Engine(Protocol):
    def run(self, part: str, pixels: Pixels) -> list[np.ndarray]:
        """The outputs of a part's network for (N, H, W) grey levels."""
        ...


class OnnxEngine:
    def __init__(self, model: Model, threads: int) -> None:
        self._arguments = model, threads
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        # Idle threads of one graph would otherwise spin on the cores that the next one needs.
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._graphs = {}
        for part in model.parts:
            graph = model.read(f"{part}.onnx")
            session = onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
            self._graphs[part] = session, [output.name for output in session.get_outputs()]

    def run(self, part: str, pixels: Pixels) -> list[np.ndarray]:
        session, outputs = self._graphs[part]
        return session.run(outputs, {GRAPH_INPUT: pixels})

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxEngine, self._arguments
