import numpy as np
import onnxruntime
import pytest
import torch

from facepyramid.export.graphs import onnx_graph
from facepyramid.fpga import LearnedLikelihood
from facepyramid.pyramid import Proposer
from facepyramid.training.calibration import measure_ranges

WIDE = {"excitatory": 8, "inhibitory": 8}


def paper_like():
    """Softplus, inhibition, a transposed convolution, and a layer that is not read."""
    layers = [
        WIDE | {"input": 5, "lateral": 3, "backward": 2, "inhibition": 5},
        WIDE | {"forward": 4, "lateral": 3, "backward": 1},
        WIDE | {"forward": 2},
    ]
    return Proposer({"layers": layers}, steps=3, output_layers=[1])


@pytest.mark.parametrize(
    "make",
    [paper_like, lambda: LearnedLikelihood(size=18, span=3, convolutions=[[6, 4, 2]], hidden=16)],
)
def test_an_unusual_network_keeps_its_outputs_in_8_bits(astronaut, make):
    torch.manual_seed(0)
    network = make().eval()
    side = getattr(network, "size", 64)
    pixels = astronaut[None, 20::3, 120::3, 1][:, :side, :side].copy()
    graph = onnx_graph(network, measure_ranges(network, torch.from_numpy(pixels)))
    assert "Conv" not in {node.op_type for node in graph.graph.node}
    (found,) = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"pixels": pixels})
    exact = network(torch.from_numpy(pixels))[0].detach().numpy().reshape(found.shape)
    # The first output of a proposer is mostly its bias.
    assert np.abs(found - exact)[:, 1:].mean() < 0.1 * exact[:, 1:].std()
