"""What a researcher types, in an empty folder."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from facepyramid import Detector, InputError
from facepyramid.cli import main
from facepyramid.data.synthetic.motion import PORTRAIT_EYES
from facepyramid.export.folder import export
from facepyramid.inference.runtime.model import Model
from facepyramid.training.run import train

GUIDE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")


def printed(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return dict(line.rsplit(maxsplit=1) for line in capsys.readouterr().out.splitlines())


def test_fine_tune_export_evaluate_and_detect(tiny_root, tmp_path, astronaut, capsys):
    """The set's labels lie 3 pixels below the pupils, and the model learns that convention."""
    own, model = tmp_path / "own", tmp_path / "model"
    own.mkdir()
    rows = [
        f"{tiny_root / 'cuhk' / name},{split},{r.real},{r.imag + 3},{l.real},{l.imag + 3}"
        for name, (r, l) in list(PORTRAIT_EYES.items())[:1]  # noqa: E741
        for split in ("train", "val")
    ]
    header = "image,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
    (own / "faces.csv").write_text("\n".join([header, *rows]))
    settings = (
        "experiment=eyes data=own data.root=own data.cache=cache start_from=default steps=150"
    )
    small = "examples.batch_size=32 val_batches=1 optimizer.lr=0.001 threads=1"
    command = [sys.executable, "-m", "facepyramid", "train", *f"{settings} {small}".split()]
    ending = subprocess.run(
        command, cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert "tensorboard --logdir" in ending
    (run,) = re.findall(r"facepyramid export (\S+) -o", ending)

    assert main(["export", run, "-o", str(model)]) == 0
    scored = "evaluate", own, "--split", "val"
    assert printed(capsys, *scored)["d_eye <= 0.05"] == "0.0%"
    assert printed(capsys, *scored, "--model", model)["d_eye <= 0.05"] == "100.0%"
    (face,), (default,) = Detector(model=model)(astronaut), Detector()(astronaut)
    assert face.points[2:] == default.points[2:]
    assert face.right_eye[1] - default.right_eye[1] == pytest.approx(3, abs=1)
    trained = json.loads((model / "model.json").read_text())["parts"]["eyes"]["trained"]
    assert (list(trained["faces"]), trained["start_from"]) == (["own"], "default")
    for path in model.iterdir():
        assert sys.prefix.encode() not in path.read_bytes()
        assert str(tmp_path.parent).encode() not in path.read_bytes()


def test_the_quickstart_needs_no_data_and_a_second_export_keeps_the_first(tiny_config, tmp_path):
    metrics = train(tiny_config("quickstart"), tmp_path / "run")
    assert metrics["val/loss"] > 0
    train(tiny_config("eyes"), tmp_path / "eyes")
    export([tmp_path / "eyes"], tmp_path / "model")
    eyes = Model.open(tmp_path / "model").read("eyes.onnx")
    origins = export([tmp_path / "run"], tmp_path / "model")
    assert origins[0].startswith(f"proposer: from {tmp_path / 'run'}")
    assert origins[-1].startswith(f"eyes: from the model {tmp_path / 'model'}")
    assert origins[-2].endswith("for research and evaluation only")
    assert Model.open(tmp_path / "model").read("eyes.onnx") == eyes
    assert Model.open(tmp_path / "model").parts["proposer"]["trained"]["steps_done"] == 6


def test_help_needs_no_experiment():
    command = [sys.executable, "-m", "facepyramid", "train", "--help"]
    assert "experiment=quickstart" in subprocess.check_output(command, text=True)


@pytest.fixture
def guide(tmp_path, monkeypatch):
    """The guide's classes, as the module `mine`."""
    (tmp_path / "mine.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.S)))
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("mine", None)


@pytest.mark.usefixtures("guide")
def test_an_own_likelihood_trains_and_is_imported_only_when_trusted(
    tiny_config, tmp_path, astronaut
):
    train(tiny_config("likelihood", "+network._target_=mine.GatedLikelihood"), tmp_path / "run")
    with pytest.raises(InputError, match=r"add --trust mine\.GatedLikelihood"):
        export([tmp_path / "run"], tmp_path / "model")
    export([tmp_path / "run"], tmp_path / "model", trusted=["mine.GatedLikelihood"])
    detector = Detector(model=tmp_path / "model", min_confidence=0)
    assert np.isfinite(detector.refine(astronaut, [(176, 72, 96, 100)])[0].landmarks).all()
    with pytest.raises(InputError, match="only its graph runs"):
        Detector(model=tmp_path / "model", ascent="autograd")


@pytest.mark.usefixtures("guide")
def test_a_localiser_of_another_size_depth_and_number_of_points(tiny_config, tmp_path, astronaut):
    layer = "{excitatory:8,inhibitory:4,input:5,lateral:3,inhibition:5,%s}"
    config = tiny_config(
        "behnke_augmented",
        f"network.pyramid.layers=[{layer % 'backward:2'},{layer % 'forward:4'}]",
        "module.sigmas=[1.25,0.9]",
        "network.cells=[32,32]",
        "network.points=7",  # Only the eyes and the guide's bridge are labelled.
        "data._target_=mine.WithBridge",
    )
    assert np.isfinite(train(config, tmp_path / "run")["val/loss"])
    export([tmp_path / "run"], tmp_path / "model")
    assert len(Detector(model=tmp_path / "model", min_confidence=0)(astronaut)) == 1
