import json
import shutil

import numpy as np
import pytest

from facepyramid import Detector, InputError
from facepyramid.inference.engine import OnnxEngine
from facepyramid.inference.model import Model
from facepyramid.inference.networks import load_network
from facepyramid.inference.torch_engine import TorchEngine
from facepyramid.pyramid import Template

DEFAULT = Model.open("default")


@pytest.mark.parametrize(
    ("part", "shape"),
    [
        ("proposer", (1, 8, 8)),
        ("proposer", (1, 120, 56)),
        ("likelihood", (1, 32, 32)),
        ("likelihood", (7, 32, 32)),
        ("eyes", (6, 32, 32)),
    ],
)
def test_the_shipped_graphs_agree_with_the_modules(astronaut, part, shape):
    count, height, width = shape
    pixels = np.stack(
        [astronaut[20 + 9 * n :: 4, 160::4, 1][:height, :width] for n in range(count)]
    )
    graph, module = (
        OnnxEngine(DEFAULT, 1).run(part, pixels),
        TorchEngine(DEFAULT, "cpu").run(part, pixels),
    )
    for ours, reference in zip(graph, module, strict=True):
        np.testing.assert_allclose(ours, reference, atol=1e-3)


def test_the_shipped_pyramid_keeps_its_signs():
    templates = [each for each in load_network("proposer").modules() if isinstance(each, Template)]
    assert sum(bool(each.signs.any()) for each in templates) == len(templates) - 1  # the input's
    assert all((each.weight * each.signs >= 0).all() for each in templates)


def test_the_default_model_is_small_and_saw_no_test_set():
    assert sum(path.stat().st_size for path in DEFAULT.folder.iterdir()) <= 2_000_000
    for part in DEFAULT.parts.values():
        assert set(part["trained"]["faces"]) <= {"cuhk", "aflw", "caltech"}


def test_a_damaged_or_newer_model_is_refused_by_name(tmp_path):
    folder = shutil.copytree(DEFAULT.folder, tmp_path / "model")
    (folder / "eyes.onnx").write_bytes(DEFAULT.read("eyes.onnx")[:-9])
    with pytest.raises(InputError, match=r"eyes\.onnx: damaged"):
        Detector(model=folder)
    for text, cause in (
        (json.dumps({"format_version": 99}), "format 99 needs a newer"),
        ("{", "not a whole"),
    ):
        (folder / "model.json").write_text(text)
        with pytest.raises(InputError, match=rf"model\.json: .*{cause}"):
            Detector(model=folder)
    with pytest.raises(InputError, match="absent: neither a shipped model"):
        Detector(model="absent")


def test_a_version_1_model_opens_as_the_default_method(tmp_path, astronaut, detector):
    folder = shutil.copytree(DEFAULT.folder, tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    old = {"format_version": 1, "parts": manifest["parts"], "sha256": manifest["sha256"]}
    (folder / "model.json").write_text(json.dumps(old))
    assert Detector(model=folder)(astronaut) == detector(astronaut)
