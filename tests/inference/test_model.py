import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from facepyramid import Detector, InputError
from facepyramid.data.synthetic.motion import PORTRAIT_EYES
from facepyramid.inference.detection.patches import cut_patches
from facepyramid.inference.networks import load_network
from facepyramid.inference.runtime.engine import OnnxEngine
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.runtime.settings import DetectionSettings
from facepyramid.inference.runtime.torch_engine import TorchEngine
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import BROW_TO_CHIN, MEAN_FACE, Pose
from facepyramid.pyramid import Pyramid, Template

DEFAULT = Model.open("default")


# What 8 bits may cost each output on average, in its own unit: logits, eye distances or radians.
TOLERANCES = {"face_logit": 0.6, "visibility": 0.5, "log_sigma": 0.1, "log_blur": 0.1}
TOLERANCES |= {"openness": 0.05, "head_pose": 0.04, "log_aspect": 0.02, "misalignment": 0.02}
TOLERANCES |= {"landmarks": 0.015, "pupil": 0.006}
FACE = Pose.fit(*PORTRAIT_EYES["astronaut.jpg"])


def both_engines(part, pixels):
    graph, module = OnnxEngine(DEFAULT, 1), TorchEngine(DEFAULT, "cpu")
    graph, module = graph.run(part, pixels), module.run(part, pixels)
    assert len(graph) == len(module)
    return graph, module


@pytest.mark.parametrize("part", [part for part in DEFAULT.parts if part != "proposer"])
def test_the_shipped_patch_graphs_agree_with_the_modules(astronaut, part):
    middle = Pose(FACE.place(MEAN_FACE[0]), FACE.axis) if part == "eyes" else FACE
    poses = list(map(middle.moved, np.random.default_rng(0).normal(0, 0.06, (16, 4))))
    patches = cut_patches(Picture(astronaut), poses, DEFAULT.patch_shape(part))
    graph, module = both_engines(part, patches)
    for name, values in module.items():
        assert np.abs(graph[name] - values).mean() < TOLERANCES[name], name


@pytest.mark.parametrize("step", [4, 8])
def test_the_shipped_proposers_graph_agrees_with_its_module(astronaut, step):
    pixels = astronaut[None, : 64 * step : step, : 48 * step : step]
    pixels = (pixels if DEFAULT.is_colour("proposer") else pixels[..., 1]).copy()
    for graph, module in zip(*map(dict.values, both_engines("proposer", pixels)), strict=True):
        errors = np.abs(graph - module).mean((0, 2, 3))
        assert errors[0] < 0.3
        assert errors[1:].max() < 0.05


def test_iterations_set_the_t_of_a_model_whose_graph_is_unrolled_for_one(astronaut, monkeypatch):
    asked, forward = [], Pyramid.forward
    monkeypatch.setattr(Pyramid, "forward", lambda *call: asked.append(call[2]) or forward(*call))
    Detector(model=Path(__file__).parents[1] / "fixtures" / "model-v2", iterations=5)(astronaut)
    assert set(asked) == {5}
    with pytest.raises(InputError, match="no use for iterations"):
        Detector(model="liu", iterations=5)


def test_settings_are_stored_with_the_model_and_checked(tmp_path):
    folder = shutil.copytree(DEFAULT.folder, tmp_path / "model")
    detection = replace(DEFAULT.detection, min_confidence=0.3, calibration=(2.0, 1.0, 0.5))
    replace(DEFAULT, folder=folder, detection=detection).write_manifest()
    assert Model.open(folder).detection == detection
    assert Detector(model=folder).min_confidence == 0.3
    manifest = json.loads((folder / "model.json").read_text())
    for wrong in ({"scale_step": 1}, {"oval": [1, 2]}, {"converged": "x"}, {"speed": 1}):
        (folder / "model.json").write_text(json.dumps(manifest | {"detection": wrong}))
        with pytest.raises(InputError, match=rf"model\.json: .* setting {next(iter(wrong))}"):
            Detector(model=folder)


def test_settings_follow_their_part():
    theirs = DetectionSettings(scale_step=2.0, calibration=(2.0, 0.0, 0.0))
    assert DetectionSettings().taking("proposer", theirs) == DetectionSettings(scale_step=2.0)


def test_the_shipped_pyramid_keeps_its_signs():
    templates = [each for each in load_network("proposer").modules() if isinstance(each, Template)]
    assert sum(bool(each.signs.any()) for each in templates) == len(templates) - 1  # the input's
    assert all((each.weight * each.signs >= 0).all() for each in templates)


def test_the_default_model_is_small_and_saw_no_test_set():
    assert sum(path.stat().st_size for path in DEFAULT.folder.iterdir()) <= 5_000_000
    for part in DEFAULT.parts.values():
        assert "wider" in part["trained"]["faces"]  # its train split, from `make labels`
        assert not {"bioid", "cmu", "clips"} & set(part["trained"]["faces"])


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


# What the fixture's graphs give when ONNX Runtime runs them directly: at most four of each head.
STORED_OUTPUTS = {
    "pupil": [0.375453, 0.313036],
    "misalignment": [0.124299, 0.147066, 0.412924, 0.486488],
    "log_sigma": [0.268636],
    "face_logit": [0.000576],
    "landmarks": [-0.265251, 0.301110, -0.120328, -0.006413],
}
STORED_CELLS = [
    [-3.986097, 0.012620, 0.006912, 0.003209, 0.000787],
    [-3.985197, 0.001815, 0.008292, 0.001352, 0.005551],
]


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
    patches, scene = (
        astronaut[None, 100:108, 200:208, 1].copy(),
        astronaut[None, 80:112, 200:232, 1],
    )
    for engine in (OnnxEngine(Model.open(folder), 1), TorchEngine(Model.open(folder), "cpu")):
        outputs = engine.run("eyes", patches) | engine.run("likelihood", patches)
        cells = [each[:, :, 1, 2] for each in engine.run("proposer", scene.copy()).values()]
        for name, wanted in STORED_OUTPUTS.items():
            np.testing.assert_allclose(outputs[name][0, :4], wanted, atol=1e-5, err_msg=name)
        np.testing.assert_allclose(np.concatenate(cells), STORED_CELLS, atol=1e-5)
    (face,) = Detector(model=folder, min_confidence=0).refine(astronaut, [(176, 72, 96, 100)])
    assert face.points[:2] == pytest.approx([251.5 + 208.7j, 220.0 + 161.4j], abs=1)
    assert face.yaw is face.eye_openness is face.visibility is face.quality is None
    assert Model.open(folder).detection.oval == BROW_TO_CHIN
    # So untrained a likelihood has a logit near 0 everywhere, to which its format adds -0.5.
    found = Detector(model=folder, min_confidence=0)(astronaut)
    assert found[0].confidence == pytest.approx(0.393, abs=0.005)


def test_shipped_models_store_a_common_file_once(tmp_path):
    files = [path.read_bytes() for path in DEFAULT.folder.parent.glob("*/*.safetensors")]
    assert len(set(files)) == len(files)
    name, copy = (
        "gaussians.safetensors",
        shutil.copytree(Model.open("verma").folder, tmp_path / "v"),
    )
    assert (
        Model.open(copy).read(name) == Model.open("liu").read(name) != Model.open("park").read(name)
    )
    with pytest.raises(InputError, match="No such file"):
        replace(Model.open(copy), checksums={name: "another"}).read(name)
