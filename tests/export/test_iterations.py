"""The default proposer, exported afresh, at other numbers of iterations than its own."""

import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from facepyramid import Detector
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.export.graphs import onnx_graph
from facepyramid.inference.networks import load_network
from facepyramid.inference.runtime.engine import OnnxEngine
from facepyramid.inference.runtime.model import Model, checksum
from facepyramid.inference.runtime.torch_engine import TorchEngine
from facepyramid.training.calibration import measure_ranges


@pytest.fixture(scope="module")
def pixels(astronaut):
    return np.array([astronaut[:384:step, :384:step][:128, :128] for step in (2, 3)])


@pytest.fixture(scope="module")
def model(tmp_path_factory, pixels):
    default, network = Model.open("default"), load_network("proposer", "default").eval()
    folder = shutil.copytree(default.folder, tmp_path_factory.mktemp("iterations") / "model")
    ranges = measure_ranges(network, torch.from_numpy(pixels))
    (folder / "proposer.onnx").write_bytes(graph := onnx_graph(network, ranges).SerializeToString())
    checksums = default.checksums | {"proposer.onnx": checksum(graph)}
    replace(default, folder=folder, checksums=checksums).write_manifest()
    return Model.open(folder)


def test_the_graph_is_nearest_to_the_module_of_the_same_t(model, pixels):
    def logits(engine):
        return np.concatenate(
            [each[:, 0].ravel() for each in engine.run("proposer", pixels).values()]
        )

    counts = 1, 2, 3, 10
    modules = np.array([logits(TorchEngine(model, "cpu", count)) for count in counts])
    for n, count in enumerate(counts):
        errors = abs(
            modules - logits(pickle.loads(pickle.dumps(OnnxEngine(model, 1, count))))
        ).mean(1)
        assert errors[n] < 0.3
        assert errors.argmin() == n or errors[n] - errors.min() < 0.02  # It may have settled.


def test_the_models_own_t_runs_without_a_branch_or_a_loop(model, tmp_path):
    settings = onnxruntime.SessionOptions()
    settings.optimized_model_filepath, settings.log_severity_level = str(tmp_path / "run.onnx"), 3
    onnxruntime.InferenceSession(model.read("proposer.onnx"), settings)
    assert not {"If", "Loop"} & {
        node.op_type for node in onnx.load(tmp_path / "run.onnx").graph.node
    }


def test_another_t_needs_neither_torch_nor_onnx(model):
    code = (
        "import sys; sys.modules.update(torch=None, onnx=None); import facepyramid; "
        "print(len(facepyramid.detect(sys.argv[1], model=sys.argv[2], iterations=5)))"
    )
    command = [sys.executable, "-c", code, PORTRAITS / "astronaut.jpg", model.folder]
    assert subprocess.check_output(command, text=True).strip() == "1"


def test_the_option_reaches_the_graph(model, monkeypatch):
    asked = []
    monkeypatch.setattr(
        "facepyramid.inference.runtime.engine.with_iterations",
        lambda graph, iterations: asked.append(iterations) or graph,
    )
    Detector(model=model.folder, iterations=7)
    assert asked == [7]
