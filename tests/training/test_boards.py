import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from facepyramid.pyramid import Template
from facepyramid.training.run import train
from facepyramid.training.tensorboard import drawings

OUTPUTS = {"outputs/first", "outputs/worst"}
PYRAMID = OUTPUTS | {
    "iterations",
    "outputs/iterations",
    "activity/layer_2",
    "templates/layers.1.forward_template",
}


@pytest.mark.parametrize(
    ("experiment", "pictures"),
    [
        ("behnke", PYRAMID),
        ("proposer", PYRAMID),
        ("restore", PYRAMID - OUTPUTS),
        ("likelihood", OUTPUTS | {"fpga/trajectories"}),
        ("eyes", OUTPUTS),
        ("park", {"fpga/trajectories"}),
    ],
)
def test_each_part_shows_its_views_and_its_results(tiny_config, tmp_path, experiment, pictures):
    train(tiny_config(experiment, "steps=3"), tmp_path)
    events = EventAccumulator(str(tmp_path)).Reload()
    assert pictures <= set(events.Tags()["images"])
    assert bool(events.Tags()["histograms"]) == (experiment == "behnke")
    assert any(tag.startswith("result/") for tag in events.Tags()["scalars"])
    assert b"optimizer/lr" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]


def test_weights_are_drawn_in_the_colour_of_their_sign():
    template = Template(1, 1, excitatory=1, inhibitory=1, free=1)
    template.weight.data = torch.tensor([2.0, -2, 0]).view(1, 3, 1, 1)
    row = drawings.signed(template)[:, 10, 10::18].T
    assert row.tolist() == [[1, 0, 0], [0, 0, 1], [1, 1, 1]]


def test_an_output_on_its_target_is_white():
    targets, outputs = torch.tensor([[[1.0, 0, 1, 0]]]), torch.tensor([[[0.0, 1, 1, 0]]])
    picture = drawings.overlaid(drawings.Cases(torch.zeros(1), 0 * targets, targets, outputs))
    assert picture[:, 8, 8::16].T.tolist() == [[0, 1, 0], [1, 0, 1], [1, 1, 1], [0, 0, 0]]


def test_the_proposers_tiles_go_past_its_t_and_can_be_read(tiny_config, tmp_path, monkeypatch):
    drawn, labelled = [], drawings.labelled
    monkeypatch.setattr(drawings, "labelled", lambda *a: drawn.append(a[0]) or labelled(*a))
    train(tiny_config("proposer", "steps=3"), tmp_path)
    headings = ["t = 1", "t = 2 = T", "t = 3, past T", "t = 4, past T", "t = 10, past T"]
    assert [list(columns) for columns in drawn] == [headings] * 5  # the outputs, and each layer
    assert not torch.equal(drawn[0]["t = 2 = T"], drawn[0]["t = 10, past T"])
    events = EventAccumulator(str(tmp_path)).Reload()
    assert events.Images("activity/layer_3")[0].width > 5 * 144  # of 3x3 cells
