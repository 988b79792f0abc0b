import itertools
import math
from importlib.resources import files

import pytest
import torch
from omegaconf import OmegaConf

from facepyramid.pyramid import LayerSpec, Pyramid, Template, keep_signs

INPUT_SIZES = {"behnke": [(36, 48), (18, 24), (9, 12)], "detector": [(24, 32)]}


def configured(name):
    torch.manual_seed(0)
    config = OmegaConf.load(files("facepyramid.configs") / "pyramid" / f"{name}.yaml")
    pyramid = Pyramid(**OmegaConf.to_container(config)).double()
    for layer in pyramid.layers:
        layer.bias.data.normal_(0, 0.1)
        layer.start.data.uniform_()
    return pyramid, [torch.randn(2, 1, *size).double() for size in INPUT_SIZES[name]]


def test_the_papers_network_has_the_papers_layers():
    pyramid, inputs = configured("behnke")
    shapes = [tuple(layer.shape) for layer in pyramid(inputs)[0]]
    assert shapes == [(2, 6, 36, 48), (2, 12, 18, 24), (2, 24, 9, 12), (2, 15, 1, 1)]


@pytest.mark.parametrize("name", INPUT_SIZES)
def test_state_carries_from_one_call_to_the_next(name):
    pyramid, inputs = configured(name)
    carried = pyramid(inputs, 2, pyramid(inputs, 3)[-1])[-1]
    torch.testing.assert_close(carried, pyramid(inputs, 5)[-1])


@pytest.mark.parametrize("name", INPUT_SIZES)
def test_a_carried_state_sees_the_new_input(name):
    pyramid, inputs = configured(name)
    state = pyramid(inputs, 2)[-1]
    changed = pyramid([-each for each in inputs], 1, state)[0]
    assert not torch.allclose(changed[0], pyramid(inputs, 1, state)[0][0])


@pytest.mark.parametrize("name", INPUT_SIZES)
def test_start_values_act_as_a_uniform_state_away_from_the_border(name):
    pyramid, inputs = configured(name)
    first = pyramid(inputs)[0]
    uniform = [
        layer.start[:, None, None].expand_as(like)
        for layer, like in zip(pyramid.layers, first, strict=True)
    ]
    explicit = pyramid(inputs, 1, uniform)[0]
    for z in (0, 1):
        torch.testing.assert_close(first[z][..., 2:-2, 2:-2], explicit[z][..., 2:-2, 2:-2])


def test_one_update_equals_the_papers_sum_over_links():
    pyramid, inputs = configured("behnke")
    state = pyramid(inputs, 2)[-1]
    layer, (x, y), excitatory, inhibitory = pyramid.layers[1], (0, 7), 3, 9

    def window_sum(weight, source, left, top):
        total = 0.0
        for array, j, i in itertools.product(*map(range, weight.shape)):
            if 0 <= top + j < source.shape[2] and 0 <= left + i < source.shape[3]:
                total += (weight[array, j, i] * source[0, array, top + j, left + i]).item()
        return total

    def output(net, array):
        return math.log(1 + math.exp(10 * (net + layer.bias[array].item()))) / 10

    backward = layer.backward_template.weight[excitatory, :, y % 2, x % 2, None, None]
    net = (
        window_sum(layer.input_template.weight[excitatory], inputs[1], x - 2, y - 2)
        + window_sum(layer.forward_template.weight[excitatory], state[0], 2 * x - 1, 2 * y - 1)
        + window_sum(layer.lateral_template.weight[excitatory], state[1], x - 1, y - 1)
        + window_sum(backward, state[2], x // 2, y // 2)
    )
    inhibition = window_sum(
        layer.inhibition_template.weight[inhibitory - 8], state[1], x - 2, y - 2
    )
    updated = pyramid(inputs, 1, state)[0][1][0, :, y, x].tolist()
    assert updated[excitatory] == pytest.approx(output(net, excitatory))
    assert updated[inhibitory] == pytest.approx(output(inhibition, inhibitory))


def test_biases_start_values_and_all_templates_of_the_papers_network_learn():
    pyramid, inputs = configured("behnke")
    sum(state[0].square().sum() for state in pyramid(inputs, 6)).backward()
    assert [name for name, p in pyramid.named_parameters() if not p.grad.any()] == []


def test_keep_signs_clips_only_the_forbidden_weights():
    template = Template(1, 1, excitatory=2, inhibitory=2, free=2)
    template.weight.data = torch.tensor([1.0, -1] * 3).view(1, 6, 1, 1)
    keep_signs(template)
    assert template.weight.flatten().tolist() == [1, 0, 0, -1, 1, -1]


def test_bad_shapes_are_refused():
    pyramid = Pyramid([LayerSpec(2, 1, input=3), LayerSpec(2, 1, forward=4)])
    with pytest.raises(ValueError, match="cannot divide 7x8"):
        pyramid([torch.zeros(1, 1, 7, 8)])
    with pytest.raises(ValueError, match=r"\(N, C, H, W\)"):
        pyramid([torch.zeros(8, 8)])
