from functools import partial

import pytest
import torch

from facepyramid.training.checkpoints import read_checkpoint
from facepyramid.training.optim.averaged_rprop import AveragedRprop
from facepyramid.training.optim.working_set import GrowingSubsets
from facepyramid.training.run import train


def test_a_step_grows_while_the_gradient_agrees_with_its_average():
    weight, moves = torch.zeros(1, requires_grad=True), []
    optimizer = AveragedRprop([weight], lr=1, eta=2, limit=4)
    for gradient in (1e-6, 5, 7, 9, -1, 0, -90):
        before, weight.grad = weight.item(), torch.tensor([float(gradient)])
        optimizer.step()
        moves.append(weight.item() - before)
    assert moves == [-1, -2, -4, -4, -2, 0, 1]  # One contrary batch does not turn it round.


def error_left(make):
    """Of a linear layer that learns from small batches of positive sources that are much alike."""
    random, weight = torch.Generator().manual_seed(0), torch.zeros(8, 64, requires_grad=True)
    wanted, optimizer = torch.randn(8, 64, generator=random) / 8, make([weight])
    for _ in range(300):
        sources = torch.rand(16, 64, generator=random) + 5 * torch.rand(16, 1, generator=random)
        optimizer.zero_grad()
        (sources @ (weight - wanted).T).square().mean().backward()
        optimizer.step()
    return (weight - wanted).norm() / wanted.norm()


def test_it_learns_from_batches_on_which_rprop_stalls_and_needs_its_whitening():
    assert error_left(partial(AveragedRprop, lr=0.003)) < 0.3
    assert error_left(partial(AveragedRprop, lr=0.003, whitened=0)) > 0.7
    assert error_left(partial(torch.optim.Rprop, lr=0.003)) > 0.7


@pytest.mark.parametrize("experiment", ["screen", "eyes"])
def test_the_patch_networks_learn_by_rprop_from_mini_batches(tiny_config, tmp_path, experiment):
    settings = "optimizer=rprop", "steps=40", "steps_per_epoch=40", "~logger"
    before = train(
        tiny_config(experiment, *settings, "steps=1", "optimizer.lr=1e-9"), tmp_path / "0"
    )
    after = train(tiny_config(experiment, *settings), tmp_path / "1")
    assert after["val/loss"] < 0.9 * before["val/loss"]
    states = read_checkpoint(tmp_path / "1")["optimizer_states"][0]["state"].values()
    assert any(state["step_size"].unique().numel() > 2 for state in states)


def test_a_patch_network_takes_a_working_set(tiny_config, tmp_path):
    growing = "+working_set@module.working_set=renewed", "module.working_set.last=20"
    train(tiny_config("screen", "optimizer=plain_rprop", *growing), tmp_path)
    checkpoint = read_checkpoint(tmp_path)
    assert len(checkpoint["working_set"]["patches"]) == 18
    assert "hard_negatives" in checkpoint


def test_the_papers_subsets_are_random_nested_and_end_as_the_whole_set():
    subsets = GrowingSubsets(first=4, whole_from=0.5)
    sets = [subsets.advance({"x": torch.arange(64)}, n / 4)["x"].tolist() for n in range(4)]
    assert list(map(len, sets)) == [4, 16, 64, 64]
    assert all(each == sets[-1][: len(each)] for each in sets)
    assert sorted(sets[-1]) == list(range(64)) != sets[-1]
