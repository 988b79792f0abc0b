import shutil
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image, ImageOps
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from facepyramid import Detector, InputError
from facepyramid.cli import main
from facepyramid.inference.networks import build_network, load_network
from facepyramid.pyramid import Template
from facepyramid.training.checkpoints import network_weights, read_checkpoint
from facepyramid.training.modules.part import Part
from facepyramid.training.optim.muon import Muon
from facepyramid.training.optim.working_set import WorkingSet
from facepyramid.training.run import train

EXPERIMENTS = ["proposer", "proposer_rprop", "likelihood", "eyes", "behnke", "park"]


def logged(folder, tag):
    return [event.value for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


@pytest.mark.parametrize("recipe", [*EXPERIMENTS, "eyes optimizer=rprop", "behnke_literal"])
def test_a_killed_run_resumes_to_the_same_weights(tiny_config, tmp_path, monkeypatch, recipe):
    config = tiny_config(*recipe.split())
    train(config, tmp_path / "whole")

    def dying(self, batch, index):
        if self.global_step == 4:
            raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Part, "on_train_batch_start", dying)
        with pytest.raises(MemoryError):
            train(config, tmp_path / "killed")
    assert read_checkpoint(tmp_path / "killed")["global_step"] == 3
    train(config, tmp_path / "killed")
    whole, resumed = (read_checkpoint(tmp_path / name) for name in ("whole", "killed"))
    assert resumed["global_step"] == 6
    torch.testing.assert_close(resumed["state_dict"], whole["state_dict"], rtol=0, atol=0)


@pytest.mark.parametrize(
    "recipe",
    [
        ["proposer_rprop", "module.working_set.last=24"],
        ["proposer"],
        ["proposer", "optimizer=rprop", "optimizer.lr=0.004"],
    ],
)
def test_the_pyramid_learns_and_keeps_its_signs(tiny_config, tmp_path, recipe):
    train(tiny_config(*recipe, "steps=80", "steps_per_epoch=80"), tmp_path)
    losses = logged(tmp_path, "train/loss")
    assert sum(losses[-5:]) < 0.8 * sum(losses[:5])
    checkpoint = read_checkpoint(tmp_path)
    weights = {name.removeprefix("network."): v for name, v in checkpoint["state_dict"].items()}
    network = build_network("proposer", checkpoint["facepyramid"]["config"]["network"], weights)
    signed = [each.weight * each.signs for each in network.modules() if isinstance(each, Template)]
    assert min(each.min() for each in signed) == 0
    assert network.pyramid.layers[1].start.any()


def test_the_working_set_grows_and_renews_its_oldest():
    working_set = WorkingSet(first=4, last=8, renewal=0.25)
    sets = [
        working_set.advance({"x": torch.arange(10) + 10 * step}, progress)["x"].tolist()
        for step, progress in enumerate([0, 0, 1])
    ]
    assert sets == [[0, 1, 2, 3], [1, 2, 3, 10], [1, 2, 3, 10, 20, 21, 22, 23]]


@pytest.mark.parametrize(
    "override", ["optimizer.lr=0.1", "trainer.precision=bf16-mixed", "+trainer.gradient_clip_val=1"]
)
def test_other_settings_do_not_overwrite_a_run(tiny_config, tmp_path, override):
    train(tiny_config("eyes"), tmp_path)
    recorded = (tmp_path / ".hydra" / "config.yaml").read_text()
    key = override.lstrip("+").partition("=")[0]
    for typed in (None, [override]):
        with pytest.raises(InputError, match=f"other settings for {key}"):
            train(tiny_config("eyes", override), tmp_path, typed)
    assert (tmp_path / ".hydra" / "config.yaml").read_text() == recorded


def test_a_run_says_what_it_does_and_keeps_its_own_settings(tiny_config, tmp_path, capsys):
    first = ["experiment=eyes", "optimizer.lr=0.002"]
    train(tiny_config("eyes", first[1]), tmp_path, first)
    assert "starting" in capsys.readouterr().out
    assert train(tiny_config("eyes"), tmp_path, first[:1]) == {}
    said = capsys.readouterr().out
    assert "keeps its own settings for optimizer" in said
    assert "already finished" in said
    with pytest.raises(InputError, match="other settings for experiment"):
        train(tiny_config("eyes"), tmp_path, ["experiment=eyes_gpu"])


def test_a_run_goes_on_in_a_moved_folder_but_not_with_other_data(tiny_config, tiny_root, tmp_path):
    train(tiny_config("eyes"), tmp_path / "run")
    moved = shutil.copytree(tiny_root, tmp_path / "moved", ignore=shutil.ignore_patterns("cache"))
    config, labels = tiny_config("eyes", f"data.root={moved}"), moved / "cuhk" / "faces.csv"
    assert train(config, tmp_path / "run") == {}
    text = labels.read_text()
    labels.write_text(text.replace("203.4", "204.4"))
    with pytest.raises(InputError, match="other labels or pictures"):
        train(config, tmp_path / "run")
    labels.write_text(text)
    ImageOps.invert(Image.open(path := moved / "cuhk" / "astronaut.jpg")).save(path)
    with pytest.raises(InputError, match="other labels or pictures"):
        train(config, tmp_path / "run")


def test_swapped_eyes_are_not_trained_on(tiny_config, tiny_root, tmp_path):
    root = shutil.copytree(tiny_root, tmp_path / "data", ignore=shutil.ignore_patterns("cache"))
    labels = root / "cuhk" / "faces.csv"
    labels.write_text(labels.read_text().replace("203.4", "290"))
    with pytest.raises(InputError, match=r"astronaut\.jpg, face 1: the eyes look swapped"):
        train(tiny_config("eyes", f"data.root={root}"), tmp_path / "run")


def test_another_slurm_jobs_checkpoint_is_not_taken_up(tiny_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hpc_ckpt_1.ckpt").write_text("another run's")
    for name, value in {
        "NTASKS": "1",
        "JOB_NAME": "x",
        "JOB_ID": "7",
        "NODELIST": "localhost",
    }.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    for name in ("PROCID", "LOCALID", "NODEID"):
        monkeypatch.setenv(f"SLURM_{name}", "0")
    assert train(tiny_config("eyes"), tmp_path / "run")["val/error"] > 0


@pytest.mark.parametrize("experiment", EXPERIMENTS[:-1])
@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
def test_every_recipe_trains_in_mixed_precision(tiny_config, tmp_path, experiment, precision):
    if precision == "16-mixed" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    overrides = f"trainer.precision={precision}", "trainer.accelerator=auto", "steps=3"
    assert train(tiny_config(experiment, *overrides), tmp_path)["val/loss"] > 0
    weights = read_checkpoint(tmp_path)["state_dict"].values()
    assert all(each.isfinite().all() for each in weights)


def test_muon_heeds_the_gradient_scaler():
    layer, scaler = torch.nn.Linear(20, 20), torch.amp.GradScaler("cpu")
    optimizer, before = Muon(layer.named_parameters(), 0.1, 0), layer.weight.detach().clone()
    for factor, moves in ((torch.inf, False), (1, True)):
        optimizer.zero_grad()
        scaler.scale(factor * layer(torch.ones(20)).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
        assert layer.weight.isfinite().all()
        assert layer.weight.equal(before) != moves


def test_a_run_that_ends_within_an_epoch_is_validated_and_saved(tiny_config, tmp_path):
    assert train(tiny_config("eyes", "steps=2"), tmp_path)["val/error"] > 0
    assert read_checkpoint(tmp_path)["global_step"] == 2


def test_a_run_that_diverges_says_so(tiny_config, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train(tiny_config("eyes", "optimizer.lr=1e12"), tmp_path)


def test_a_newer_checkpoint_is_refused(tmp_path):
    torch.save({"facepyramid": {"format_version": 99}}, tmp_path / "last.ckpt")
    with pytest.raises(InputError, match="format 99 needs a newer"):
        read_checkpoint(tmp_path)


def test_a_version_1_checkpoint_exports_and_resumes(tiny_config, tmp_path, astronaut):
    """The fixture is an eye refiner on the portraits, stopped after three of its six steps."""
    shutil.copy(
        Path(__file__).parents[1] / "fixtures" / "checkpoint-v1.ckpt", tmp_path / "last.ckpt"
    )
    assert main(["export", str(tmp_path), "-o", str(tmp_path / "model")]) == 0
    assert len(Detector(model=tmp_path / "model")(astronaut)) == 1
    with pytest.raises(InputError, match="the run used Muon"):
        train(tiny_config("eyes", "optimizer=adam"), tmp_path)
    train(tiny_config("eyes"), tmp_path)
    assert len(logged(tmp_path, "train/loss")) == 3
    assert read_checkpoint(tmp_path)["global_step"] == 6


def test_a_version_2_checkpoint_exports_and_resumes(tiny_config, tmp_path):
    """The fixture is a tiny quickstart with `module.signed=false`, after three of its six steps."""
    shutil.copy(
        Path(__file__).parents[1] / "fixtures" / "checkpoint-v2.ckpt", tmp_path / "last.ckpt"
    )
    assert main(["export", str(tmp_path), "-o", str(tmp_path / "model")]) == 0
    config = tiny_config("quickstart", "network.pyramid.layers.0.input_channels=1")
    with pytest.raises(InputError, match="other settings for signed"):
        train(config, tmp_path, ["signed=true"])
    train(config, tmp_path)
    assert len(logged(tmp_path, "train/loss")) == 3
    checkpoint = read_checkpoint(tmp_path)
    assert checkpoint["facepyramid"]["config"]["signed"] is False
    assert network_weights(checkpoint)["readouts.0.weight"][:, :4].min() < 0  # excitatory


def test_accumulated_batches_are_each_seen_once(tiny_config, tmp_path, monkeypatch):
    seen, learn_from = [], Part.learn_from

    def noted(self, batch):
        seen.append(batch["pupil"][0, 0].item())
        return learn_from(self, batch)

    monkeypatch.setattr(Part, "learn_from", noted)
    train(tiny_config("eyes", "+trainer.accumulate_grad_batches=2"), tmp_path)
    assert len(set(seen)) == len(seen) == 12


def test_the_literal_gaussians_are_fitted_and_climb(tiny_config, tmp_path, astronaut):
    """Two faces make so narrow a Gaussian that it needs a tiny α."""
    train(tiny_config("park_literal", "steps=3", "network.alpha=1e-8"), tmp_path / "run")
    assert main(["export", str(tmp_path / "run"), "-o", str(tmp_path / "model")]) == 0
    gaussians = load_network("gaussians", tmp_path / "model")
    assert (gaussians.fine.linear, gaussians.detector.linear) == (True, False)
    grey = torch.tensor(astronaut[..., 1]).float()
    poses, values = gaussians.climb(grey, torch.tensor([[43.0, 0, 225, 118]]))
    assert len(poses) == 16  # None was spent on the coarse Gaussian.
    assert values[-1] > values[0]


def test_a_run_leaves_the_callers_arithmetic_alone(tiny_config, tmp_path):
    train(tiny_config("eyes"), tmp_path)
    assert sys.float_info.min / 2 > 0
