import itertools
import math
from importlib.resources import files

import pytest
import torch
from omegaconf import OmegaConf

from facepyramid.pyramid import LayerSpec, Pyramid, Template, keep_signs
from facepyramid.pyramid.softplus import softplus

INPUT_SIZES = {"behnke": [(36, 48), (18, 24), (9, 12)], "detector": [(48, 64)]}


def configured(name):
    torch.manual_seed(0)
    config = OmegaConf.load(files("facepyramid.configs") / "pyramid" / f"{name}.yaml")
    pyramid = Pyramid(**OmegaConf.to_container(config)).double()
    for layer in pyramid.layers:
        layer.bias.data.normal_(0, 0.1)
        layer.start.data.uniform_()
    channels = pyramid.specs[0].input_channels
    return pyramid, [torch.randn(2, channels, *size).double() for size in INPUT_SIZES[name]]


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


def test_the_papers_network_has_the_papers_windows_and_signs():
    pyramid, _ = configured("behnke")
    wiring = {
        name.removesuffix("_template"): (*each.weight.shape, each.signs.flatten().tolist())
        for name, each in pyramid.layers.named_modules()
        if isinstance(each, Template)
    }
    l0, l1, l2, l3 = ([1] * n + [-1] * (n // 2) for n in (4, 8, 16, 10))
    assert wiring == {
        "0.input": (4, 1, 5, 5, [0]),
        "0.lateral": (4, 6, 3, 3, l0),
        "0.backward": (4, 12, 2, 2, l1),
        "0.inhibition": (2, 4, 5, 5, [1] * 4),
        "1.input": (8, 1, 5, 5, [0]),
        "1.forward": (8, 6, 4, 4, l0),
        "1.lateral": (8, 12, 3, 3, l1),
        "1.backward": (8, 24, 2, 2, l2),
        "1.inhibition": (4, 8, 5, 5, [1] * 8),
        "2.input": (16, 1, 5, 5, [0]),
        "2.forward": (16, 12, 4, 4, l1),
        "2.lateral": (16, 24, 3, 3, l2),
        "2.backward": (16, 15, 9, 12, l3),
        "2.inhibition": (8, 16, 5, 5, [1] * 16),
        "3.forward": (10, 24, 9, 12, l2),
        "3.lateral": (10, 15, 1, 1, l3),
        "3.inhibition": (5, 10, 1, 1, [1] * 10),
    }


@pytest.mark.parametrize(
    ("z", "x", "y"), [(0, 47, 20), (0, 10, 0), (1, 0, 7), (1, 9, 9), (2, 5, 8), (3, 0, 0)]
)
def test_one_update_equals_the_papers_sum_over_links(z, x, y):
    pyramid, inputs = configured("behnke")
    state = [torch.rand_like(layer) / 10 for layer in pyramid(inputs)[0]]
    layer, excitatory = pyramid.layers[z], pyramid.specs[z].excitatory

    def window_sum(weight, source, left, top):
        weight, source, total = weight.tolist(), source[0].tolist(), 0.0
        for array, rows in enumerate(weight):
            for j, i in itertools.product(range(len(rows)), range(len(rows[0]))):
                if 0 <= top + j < len(source[0]) and 0 <= left + i < len(source[0][0]):
                    total += rows[j][i] * source[array][top + j][left + i]
        return total

    def around(weight, source):
        return window_sum(weight, source, x - weight.shape[1] // 2, y - weight.shape[1] // 2)

    def net(q):
        if q >= excitatory:
            return around(layer.inhibition_template.weight[q - excitatory], state[z])
        total = around(layer.lateral_template.weight[q], state[z])
        if z:
            left, top = (2 * x - 1, 2 * y - 1) if z < 3 else (0, 0)
            total += window_sum(layer.forward_template.weight[q], state[z - 1], left, top)
        if z < 3:
            total += around(layer.input_template.weight[q], inputs[z])
            weight = layer.backward_template.weight[q]
            (row, j), (column, i) = divmod(y, weight.shape[1]), divmod(x, weight.shape[2])
            total += window_sum(weight[:, j, i, None, None], state[z + 1], column, row)
        return total

    biases = enumerate(layer.bias.tolist())
    expected = [math.log(1 + math.exp(10 * (net(q) + bias))) / 10 for q, bias in biases]
    assert pyramid(inputs, 1, state)[0][z][0, :, y, x].tolist() == pytest.approx(expected)


def test_softplus_and_its_gradient_equal_torchs():
    net = torch.tensor([-1e4, -3, -0.2, 0, 0.01, 0.5, 1e4], dtype=torch.double, requires_grad=True)
    torch.testing.assert_close(softplus(net, 10), torch.nn.functional.softplus(net, 10))
    assert torch.autograd.gradcheck(softplus, (net, 10))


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
