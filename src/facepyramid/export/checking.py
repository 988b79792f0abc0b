"""Holding an 8-bit graph to the module that it was made from."""

from typing import Any

import numpy as np
import onnxruntime
import torch

from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS
from facepyramid.export.graphs import onnx_graph
from facepyramid.inference.runtime.engine import GRAPH_INPUT, with_iterations
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.images.sampling import Picture
from facepyramid.pyramid import Proposer
from facepyramid.training.calibration import Ranges

# The mean error that any output may have, as a share of its own spread.
_MOST_ERROR = 0.2
_SAMPLES, _SCENE = 32, 64


def checked_graph(network: Any, ranges: Ranges | None) -> tuple[bytes, int]:
    """The graph, and the bits in which it computes: 8 if there are `ranges`, and if its outputs
    then stay close to the module's."""
    if ranges:
        graph = onnx_graph(network, ranges).SerializeToString()
        if max(errors(network, graph).values()) < _MOST_ERROR:
            return graph, 8
    return onnx_graph(network).SerializeToString(), 32


@torch.no_grad()
def errors(network: Any, graph: bytes, iterations: int | None = None) -> dict[str, float]:
    """For each output, its worst channel's mean error over that channel's spread, on views of the
    shipped portraits."""
    if iterations:
        graph = with_iterations(graph, iterations)
    session, pixels = onnxruntime.InferenceSession(graph), _views(network)
    found = zip(*(session.run(None, {GRAPH_INPUT: one[None]}) for one in pixels), strict=True)
    exact = network(torch.from_numpy(pixels), *[iterations] * bool(iterations))
    outputs = session.get_outputs(), found, exact.values() if isinstance(exact, dict) else exact
    worst = {}
    for output, rows, wanted in zip(*outputs, strict=True):
        error = (torch.from_numpy(np.concatenate(rows)) - wanted).abs().transpose(0, 1).flatten(1)
        spread = wanted.transpose(0, 1).flatten(1).std(1).clamp(min=1e-4)
        worst[output.name] = (error.mean(1) / spread).max().item()
    return worst


def _views(network: Any) -> np.ndarray:
    if isinstance(network, Proposer):
        size = -(-_SCENE // network.multiple) * network.multiple
        span = size / 8
    else:
        size, span = network.size, network.span
    colour = (3,) * (getattr(network, "channels", 1) == 3)
    pixels = np.empty((len(PORTRAIT_EYES), _SAMPLES, size, size, *colour), np.uint8)
    rng = np.random.default_rng(0)
    for own, (name, (right, left)) in zip(pixels, PORTRAIT_EYES.items(), strict=True):
        picture = Picture(read_pixels(PORTRAITS / name))
        for patch, (shift, turn) in zip(
            own, rng.normal(0, 1, (_SAMPLES, 4)).view(complex), strict=True
        ):
            step = (left - right) * span / size * np.exp(0.3 * turn)
            picture.sample(right + 0.2 * span * (left - right) * shift, step, 1j * step, patch)
    return pixels.reshape(-1, *pixels.shape[2:])
