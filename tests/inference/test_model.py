import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from facepyramid import Detector, InputError
from facepyramid.inference.networks import load_network
from facepyramid.inference.runtime.engine import OnnxEngine
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.runtime.torch_engine import TorchEngine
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
        assert np.abs(ours - reference).mean() < 0.04 * np.abs(reference).mean() + 0.002  # 8 bits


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


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_gives_what_it_gave_when_it_was_exported(tmp_path, astronaut, version):
    """The fixture's three tiny parts trained for six steps on the portraits."""
    folder = shutil.copytree(
        Path(__file__).parents[1] / "fixtures" / "model-v2", tmp_path / "model"
    )
    if version == 1:
        manifest = json.loads((folder / "model.json").read_text())
        old = {"format_version": 1, "parts": manifest["parts"], "sha256": manifest["sha256"]}
        (folder / "model.json").write_text(json.dumps(old))
    patches = astronaut[None, 100:108, 200:208, 1].copy()
    for engine in (OnnxEngine(Model.open(folder), 1), TorchEngine(Model.open(folder), "cpu")):
        np.testing.assert_allclose(
            engine.run("eyes", patches)[0], [[0.375453, 0.313036]], atol=1e-5
        )
    assert Detector(model=folder)(astronaut) == []
