"""A part that is not about faces."""

import pytest
import torch

from facepyramid import InputError
from facepyramid.cli.train import next_commands
from facepyramid.data.synthetic.digits import DamagedDigits, Digits
from facepyramid.export.folder import export
from facepyramid.pyramid import Restorer
from facepyramid.training.modules.restorer import psnr
from facepyramid.training.resuming import trained_network
from facepyramid.training.run import train


def test_only_the_occluder_and_the_noise_damage_a_digit():
    digits = Digits(20, 8, "train")
    assert (digits.pictures != Digits(20, 8, "val").pictures).any((1, 2)).all()
    batch = DamagedDigits(digits, 16, seed=0, occluder=0.4, noise=0)[0]
    assert batch["covered"].sum((1, 2)).tolist() == [64] * 16
    assert torch.equal(batch["damaged"] != batch["clean"], batch["covered"])
    assert batch["clean"].amax((1, 2)).min() > 0.9


def test_the_restorer_learns_and_its_run_says_what_can_follow(tiny_config, tmp_path):
    config = tiny_config("restore", "steps=250", "steps_per_epoch=250", "network.steps=2")
    train(config, tmp_path / "run")
    network = trained_network("restorer", str(tmp_path / "run"), Restorer)
    batch = DamagedDigits(Digits(20, 32, "test"), 32, seed=0, occluder=0.33, noise=0.2)[0]
    before, after = (
        psnr((each - batch["clean"]).square())
        for each in (batch["damaged"], network(batch["damaged"])[-1])
    )
    assert after > before + 1.5

    assert [hint.split()[0] for hint in next_commands(config, tmp_path / "run")] == ["Inspect:"]
    with pytest.raises(InputError, match="no use for a restorer; load it with trained_network"):
        export([tmp_path / "run"], tmp_path / "model")
    with pytest.raises(InputError, match=r"is a facepyramid\.pyramid\.Restorer, so load it with"):
        trained_network("restorer", str(tmp_path / "run"))
