import shutil
import sys
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from facepyramid import Detector, InputError
from facepyramid.cli import main
from facepyramid.inference.networks import build_network
from facepyramid.pyramid import Template
from facepyramid.training.checkpoints import read_checkpoint
from facepyramid.training.modules.part import Part
from facepyramid.training.optim.working_set import WorkingSet
from facepyramid.training.run import train

EXPERIMENTS = ["proposer", "proposer_rprop", "likelihood", "eyes", "behnke", "park"]


def logged(folder, tag):
    return [event.value for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_a_killed_run_resumes_to_the_same_weights(tiny_config, tmp_path, monkeypatch, experiment):
    train(tiny_config(experiment), tmp_path / "whole")

    def dying(self, batch, index):
        if self.global_step == 4:
            raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Part, "on_train_batch_start", dying)
        with pytest.raises(MemoryError):
            train(tiny_config(experiment), tmp_path / "killed")
    assert read_checkpoint(tmp_path / "killed")["global_step"] == 3
    train(tiny_config(experiment), tmp_path / "killed")
    whole, resumed = (read_checkpoint(tmp_path / name) for name in ("whole", "killed"))
    assert resumed["global_step"] == 6
    torch.testing.assert_close(resumed["state_dict"], whole["state_dict"], rtol=0, atol=0)


@pytest.mark.parametrize("recipe", [["proposer_rprop", "module.working_set.last=24"], ["proposer"]])
def test_the_pyramid_learns_and_keeps_its_signs(tiny_config, tmp_path, recipe):
    train(tiny_config(*recipe, "steps=40", "steps_per_epoch=40"), tmp_path)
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


def test_other_settings_do_not_overwrite_a_run(tiny_config, tmp_path):
    train(tiny_config("eyes"), tmp_path)
    with pytest.raises(InputError, match="other settings for optimizer"):
        train(tiny_config("eyes", "optimizer.lr=0.1"), tmp_path)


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
    with pytest.raises(InputError, match="add keep_recipe=true"):
        train(tiny_config("eyes"), tmp_path)
    with pytest.raises(InputError, match="the run used Muon"):
        train(tiny_config("eyes", "keep_recipe=true", "optimizer=adam"), tmp_path)
    train(tiny_config("eyes", "keep_recipe=true"), tmp_path)
    assert len(logged(tmp_path, "train/loss")) == 3
    assert read_checkpoint(tmp_path)["global_step"] == 6


def test_a_run_leaves_the_callers_arithmetic_alone(tiny_config, tmp_path):
    train(tiny_config("eyes"), tmp_path)
    assert sys.float_info.min / 2 > 0
