"""Lightning's callbacks and loggers, each by one override."""

import csv

import pytest
import torch

from facepyramid.cli.train import next_commands
from facepyramid.export.folder import export
from facepyramid.training.checkpoints import read_checkpoint
from facepyramid.training.modules.part import Part
from facepyramid.training.run import train


@pytest.fixture
def losses(monkeypatch):
    """The validation loss is least at step 6, whatever the weights."""
    monkeypatch.setattr(
        Part, "validation_step", lambda self, _: self.log("val/loss", abs(self.global_step - 6.0))
    )


@pytest.mark.usefixtures("losses")
def test_a_run_stops_early_keeps_its_best_and_stays_stopped(tiny_config, tmp_path, capsys):
    both = "callbacks=[early_stopping,best]", "callbacks.early_stopping.patience=2"
    config = tiny_config("eyes", "steps=15", *both)
    train(config, tmp_path)
    assert read_checkpoint(tmp_path)["global_step"] == 12
    assert read_checkpoint(best := tmp_path / "best.ckpt")["global_step"] == 6
    assert f"export {best} -o" in list(next_commands(config, tmp_path))[-1]
    assert export([best], tmp_path / "model")[-1].startswith(f"eyes: from {best}")

    assert train(config, tmp_path) == {}
    assert "already finished" in capsys.readouterr().out
    train(tiny_config("eyes", "steps=15", "callbacks=best"), tmp_path)
    assert read_checkpoint(tmp_path)["global_step"] == 15
    assert read_checkpoint(best)["global_step"] == 6


@pytest.mark.usefixtures("losses")
def test_the_best_may_lie_within_an_epoch(tiny_config, tmp_path):
    train(tiny_config("eyes", "steps=5", "callbacks=best"), tmp_path)
    assert read_checkpoint(tmp_path / "best.ckpt")["global_step"] == 5


@pytest.mark.parametrize("logger", ["csv", "[tensorboard,csv]"])
def test_another_logger_writes_into_the_runs_folder(tiny_config, tmp_path, logger):
    config = tiny_config("eyes", f"logger={logger}", "steps=3")
    metrics = train(config, tmp_path)
    with (tmp_path / "csv" / "version_0" / "metrics.csv").open() as file:
        losses = [float(row["val/loss"]) for row in csv.DictReader(file) if row["val/loss"]]
    assert losses == [metrics["val/loss"]]
    hints = "".join(next_commands(config, tmp_path))
    assert ("tensorboard --logdir" in hints) == ("tensorboard" in logger)


def test_a_resumed_run_reads_its_checkpoint_once(tiny_config, tmp_path, monkeypatch):
    stop = "callbacks=early_stopping", "+callbacks.early_stopping.stopping_threshold=100"
    train(tiny_config("eyes", *stop), tmp_path)
    assert read_checkpoint(tmp_path)["global_step"] == 3
    reads, load = [], torch.load
    monkeypatch.setattr(torch, "load", lambda *a, **k: reads.append(a) or load(*a, **k))
    assert train(tiny_config("eyes"), tmp_path)
    assert len(reads) == 1
