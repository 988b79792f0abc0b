import re

import numpy as np
import onnx
import pytest
import torch

from facepyramid.export.checking import checked_graph, errors
from facepyramid.export.graphs import onnx_graph
from facepyramid.export.recurrence import WithStates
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
    network = Proposer({"layers": layers}, steps=3, output_layers=[1])
    network.readout_bias.data.zero_()  # It would dwarf the outputs of an untrained network.
    return network


def lagging(forward_only=()):
    """All layers update at once: one that never changes, and one that no `Conv` reads."""
    layers = [
        WIDE | {"input": 4, "input_stride": 2},
        *forward_only,
        WIDE | {"forward": 4, "lateral": 3, "backward": 2},
        WIDE | {"forward": 2},
    ]
    network = Proposer({"layers": layers, "beta": None}, steps=2, output_layers=[1])
    network.readout_bias.data.zero_()
    return network


def colour_patches():
    convolutions = [[8, 8, 4], [8, 3, 1]]
    shape = {"size": 16, "span": 4, "convolutions": convolutions, "hidden": 16}
    return LearnedLikelihood(**shape, channels=3, residual=True, square_root=True)


def odd_patches():
    return LearnedLikelihood(size=18, span=3, convolutions=[[6, 4, 2]], hidden=16)


def ranges_of(network, astronaut):
    side, planes = getattr(network, "size", 64), slice(3) if network.channels == 3 else 1
    pixels = np.array([astronaut[n::3, 5 * n :: 3, planes][:side, :side] for n in range(0, 60, 5)])
    return measure_ranges(network, torch.from_numpy(pixels))


@pytest.mark.parametrize("make", [paper_like, colour_patches, odd_patches])
def test_an_unusual_network_keeps_each_output_in_8_bits(astronaut, make):
    torch.manual_seed(0)
    network = make().eval()
    graph = onnx_graph(network, ranges_of(network, astronaut))
    assert not re.search(r"= Conv\b", onnx.printer.to_text(graph))
    assert max(errors(network, graph.SerializeToString()).values()) < 0.12


@pytest.mark.parametrize(("bits", "most_error"), [(8, 0.15), (32, 1e-3)])
def test_a_proposers_graph_runs_any_number_of_iterations(astronaut, bits, most_error):
    torch.manual_seed(0)
    network = lagging().eval()
    if bits == 8:  # Two iterations would not reach all of an untrained network's range.
        network.steps = 4
    graph = onnx_graph(network, ranges_of(network, astronaut) if bits == 8 else None)
    for iterations in (3, 7):
        assert max(errors(network, graph.SerializeToString(), iterations).values()) < most_error


def test_a_graph_whose_iterations_cannot_be_told_apart_keeps_to_its_own():
    pixels = torch.zeros(1, 32, 32, dtype=torch.uint8)
    assert len(WithStates(lagging(), pixels).carried) == 2
    assert not WithStates(lagging([WIDE | {"forward": 4}]), pixels).carried


def test_a_graph_that_8_bits_would_spoil_computes_in_32(astronaut):
    torch.manual_seed(0)
    network = colour_patches().eval()
    ranges = ranges_of(network, astronaut)
    assert checked_graph(network, ranges)[1] == 8
    ranges[0]["input"] /= 10
    graph, bits = checked_graph(network, ranges)
    assert bits == 32
    assert max(errors(network, graph).values()) < 1e-3
