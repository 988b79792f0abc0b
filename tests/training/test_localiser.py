from importlib.resources import files

import pytest
import torch

from facepyramid import Detector, InputError
from facepyramid.export.folder import export
from facepyramid.inference.networks import build_network, load_network
from facepyramid.pyramid import Template
from facepyramid.training.checkpoints import network_weights, read_checkpoint
from facepyramid.training.modules.lingering import Lingering
from facepyramid.training.modules.unrolled import error_over_time
from facepyramid.training.optim.rprop import ScaledRprop
from facepyramid.training.run import train

OVERLAYS = [path.stem for path in (files("facepyramid.configs") / "experiment").glob("behnke_*")]


def network_of(run):
    checkpoint = read_checkpoint(run)
    arguments = checkpoint["facepyramid"]["config"]["network"]
    return build_network("localiser", arguments, network_weights(checkpoint))


def least_signed_weight(network):
    templates = (each for each in network.modules() if isinstance(each, Template))
    return min((each.weight * each.signs).min() for each in templates)


def test_rprop_learns_the_portraits_keeps_the_signs_and_exports(tiny_config, tmp_path, astronaut):
    small = ["module.working_set.first=4", "module.working_set.last=6", "steps_per_epoch=100"]
    metrics = train(tiny_config("behnke", "steps=100", *small), tmp_path / "run")
    assert metrics["val/missed"] == 0
    assert least_signed_weight(network_of(tmp_path / "run")) == 0
    export([tmp_path / "run"], tmp_path / "model")
    (face,) = Detector(model=tmp_path / "model", min_confidence=0)(astronaut)
    assert face.right_eye == pytest.approx((203, 101), abs=11)


@pytest.mark.parametrize("experiment", sorted(set(OVERLAYS) - {"behnke_video"}))
def test_each_overlay_trains(tiny_config, tmp_path, experiment):
    metrics = train(tiny_config(experiment, "steps=3"), tmp_path)
    assert f"val/error_at_{21 if experiment.endswith(('moving', 'shifted')) else 10}" in metrics
    assert (least_signed_weight(network_of(tmp_path)) < 0) == (experiment == "behnke_unsigned")


def test_the_shipped_localiser_trains_on_labelled_video(
    tiny_config, tmp_path, crossing, crossing_file
):
    rows = ["image,frame,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"]
    for n, eyes in enumerate(crossing[1][:16]):
        split = "train" if n < 10 else "val"
        rows.append(",".join(map(str, [crossing_file, n, split, *eyes[1].view(float)])))
    (tmp_path / "faces.csv").write_text("\n".join(rows))
    settings = f"data.root={tmp_path}", "start_from=behnke", "examples.length=5"
    metrics = train(tiny_config("behnke_video", *settings), tmp_path / "run")
    assert [name for name in metrics if "val/error_at" in name][-1] == "val/error_at_5"


def test_a_run_starts_from_a_model_or_a_run_of_its_shape(tiny_config, tmp_path):
    still = ["steps=1", "optimizer.lr=1e-9"]
    train(tiny_config("behnke_adam", *still, "start_from=behnke"), tmp_path / "a")
    train(tiny_config("behnke_adam", *still, f"start_from={tmp_path / 'a'}"), tmp_path / "b")
    shipped = load_network("localiser", "behnke").state_dict()
    torch.testing.assert_close(network_of(tmp_path / "b").state_dict(), shipped)
    with pytest.raises(InputError, match="behnke: its localiser has another shape"):
        train(tiny_config("behnke_large", "start_from=behnke"), tmp_path / "c")


def test_what_detector_could_not_use_is_not_exported(tiny_config, tmp_path):
    for experiment in ("behnke_colour", "behnke", "eyes"):
        train(tiny_config(experiment, "steps=1"), tmp_path / experiment)
    with pytest.raises(InputError, match="trained on colour"):
        export([tmp_path / "behnke_colour"], tmp_path / "model")
    with pytest.raises(InputError, match="no model is made of localiser and eyes"):
        export([tmp_path / "behnke", tmp_path / "eyes"], tmp_path / "model")
    with pytest.raises(InputError, match="for behnke, not for park"):
        export([tmp_path / "behnke"], tmp_path / "model", method="park")
    export([tmp_path / "behnke"], tmp_path / "model")
    with pytest.raises(InputError, match="holds a behnke model"):
        export([tmp_path / "eyes"], tmp_path / "model")


def test_the_error_weight_is_t_up_to_ten():
    errors = torch.ones(21, requires_grad=True)
    error_over_time(errors.unbind())["loss"].backward()
    assert (errors.grad / errors.grad[0]).tolist() == pytest.approx([*range(1, 11), *[10] * 11])


def test_rprop_steps_by_sign_within_limits_that_shrink_with_fan_in():
    network = torch.nn.ModuleList([Template(1, 5, free=1), Template(1, 5, free=4)])
    optimizer = ScaledRprop(network.parameters(), lr=0.1, etas=(0.5, 2), step_sizes=(0.08, 0.3))
    optimizer.scale_to(network)
    moves = []
    for gradient in (1e-6, 5, 7, -1, -1):
        before = torch.stack([each.weight[0, 0, 0, 0].detach() for each in network])
        for each in network:
            each.weight.grad = torch.full_like(each.weight, gradient)
        optimizer.step()
        moves.append(torch.stack([each.weight[0, 0, 0, 0] for each in network]) - before)
    expected = torch.tensor([-0.1, -0.2, -0.3, 0, 0.15])[:, None] * torch.tensor([1, 0.25])
    torch.testing.assert_close(torch.stack(moves), expected)


def test_lingering_examples_keep_their_state_until_a_newcomer_takes_anothers():
    lingering, kept = Lingering(count=2, lifetime=4), []
    for step in range(3):
        names = 10.0 * step + torch.arange(4)
        batch, state = lingering.join({"frames": names[:, None]}, [names])
        lingering.keep(batch, [state[0] + 0.25], step)
        kept.append((lingering.examples["frames"].flatten().tolist(), lingering.state[0].tolist()))
    assert [pictures for pictures, _ in kept] == [[0, 1], [0, 1], [0, 21]]
    assert [state for _, state in kept] == [[1.25, 2.25], [1.5, 2.5], [1.75, 1.75]]


@pytest.mark.parametrize(("held_out", "split"), [(0, "test"), (8, "val")])
def test_bioids_test_split_does_not_pass_for_validation(
    tiny_config, shared_data, tmp_path, held_out, split
):
    data = f"data.root={shared_data / 'bioid'}", f"data.held_out={held_out}"
    metrics = train(tiny_config("behnke", *data, "steps=3"), tmp_path)
    assert {name.partition("/")[0] for name in metrics} - {"train"} == {split}


def test_a_missing_start_is_named(tiny_config, tmp_path):
    with pytest.raises(InputError, match="there is no runs/absent"):
        train(tiny_config("behnke", "start_from=runs/absent"), tmp_path)
