"""The Neural Abstraction Pyramid.

S. Behnke, "Face Localization and Tracking in the Neural Abstraction Pyramid", section 3.1.

`configs/pyramid/behnke.yaml` is the paper's network. Three settings depart from the paper, for
speed: `bottom_up`, `beta=None` and `inhibition=None`. Where the paper is silent, cells past a
layer's border count as 0, except that the start values hold there too.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepyramid.pyramid.softplus import softplus
from facepyramid.pyramid.templates import BackwardTemplate, Size, Template, Window

# One (N, arrays, H, W) tensor a layer, lowest first, with the excitatory arrays first.
State = list[Tensor]
Shape = tuple[int, int, int]
Links = dict[str, tuple[Template, Tensor]]

# Recurrent links start weak, so that the first iterations are close to a feed-forward pass.
_RECURRENT_GAIN = 0.3


@dataclass(frozen=True)
class LayerSpec:
    """A layer's arrays and the windows that they see; None leaves a link out."""

    excitatory: int
    inhibitory: int
    input: int | None = None
    forward: Window | None = None
    lateral: int | None = None
    backward: Window | None = None
    # With a window here, inhibitory cells see this layer's excitatory arrays and nothing else,
    # as in the paper. Without, they have the same links as the excitatory cells.
    inhibition: int | None = None
    input_channels: int = 1
    input_stride: int = 1

    @property
    def kinds(self) -> dict[str, int]:
        return {"excitatory": self.excitatory, "inhibitory": self.inhibitory}


class Layer(nn.Module):
    """The templates, biases B and start values V0 of one layer's feature arrays."""

    def __init__(self, spec: LayerSpec, below: LayerSpec | None, above: LayerSpec | None) -> None:
        super().__init__()
        if (spec.forward and not below) or (spec.backward and not above):
            raise ValueError("the lowest layer has no forward link, the highest no backward link")
        self.spec = spec
        arrays = spec.excitatory + spec.inhibitory
        linked = spec.excitatory if spec.inhibition else arrays
        self.bias = nn.Parameter(torch.zeros(arrays))
        self.start = nn.Parameter(torch.zeros(arrays))
        self.links: dict[str, Template] = {}
        if spec.input:
            self.links["input"] = Template(
                linked, spec.input, free=spec.input_channels, stride=spec.input_stride
            )
        if spec.forward and below:
            self.links["forward"] = Template(linked, spec.forward, stride=2, **below.kinds)
        if spec.lateral:
            self.links["lateral"] = Template(
                linked, spec.lateral, gain=_RECURRENT_GAIN, **spec.kinds
            )
        if spec.backward and above:
            self.links["backward"] = BackwardTemplate(
                linked, spec.backward, gain=_RECURRENT_GAIN, **above.kinds
            )
        for name, template in self.links.items():
            self.add_module(f"{name}_template", template)
        self.inhibition_template = None
        if spec.inhibition:
            self.inhibition_template = Template(
                spec.inhibitory, spec.inhibition, excitatory=spec.excitatory
            )

    def joined_links(self) -> Links:
        """For each source, a template and its weight for all of this layer's arrays, with zeros
        for the links that do not exist. One wide convolution is faster than two narrow ones."""
        links: Links = {name: (template, template.weight) for name, template in self.links.items()}
        if (inhibition := self.inhibition_template) is None:
            return links
        spec = self.spec
        for name, (template, weight) in links.items():
            links[name] = template, functional.pad(weight, (0,) * 7 + (spec.inhibitory,))
        own = [functional.pad(inhibition.weight, (0,) * 5 + (spec.inhibitory, spec.excitatory, 0))]
        own += [links["lateral"][1]] if spec.lateral else []
        window = max(weight.shape[2] for weight in own)
        centred = [functional.pad(weight, [(window - weight.shape[2]) // 2] * 4) for weight in own]
        return links | {"lateral": (inhibition, reduce(add, centred))}


class Pyramid(nn.Module):
    """A recurrent stack of layers, each with half the resolution of the one below.

    Args:
        layers: lowest first; mappings are read as `LayerSpec`s. The lowest needs an input.
        beta: of the output function ln(1 + exp(beta x)) / beta; None is its limit, max(0, x).
        bottom_up: update the layers in turn, each seeing the new activity below it, so that input
            reaches the top in one iteration. Otherwise all cells update at once, as in the paper.
    """

    def __init__(
        self,
        layers: Sequence[LayerSpec | Mapping[str, Any]],
        beta: float | None = 10.0,
        bottom_up: bool = False,
    ) -> None:
        super().__init__()
        self.specs = [spec if isinstance(spec, LayerSpec) else LayerSpec(**spec) for spec in layers]
        if not self.specs[0].input:
            raise ValueError("the lowest layer needs an input window")
        neighbours = zip(self.specs, [None, *self.specs], [*self.specs[1:], None], strict=False)
        self._layers = [Layer(*specs) for specs in neighbours]
        self.layers = nn.ModuleList(self._layers)
        self.beta, self.bottom_up = beta, bottom_up

    def forward(
        self, inputs: Sequence[Tensor], steps: int = 1, state: State | None = None
    ) -> list[State]:
        """Unroll for `steps` iterations on a still input, and return the state after each.

        Args:
            inputs: (N, channels, H, W) for each layer that has an input window, lowest first.
            state: the last state of an earlier call, to carry on from; else the start values.
        """
        sizes = self._sizes(inputs)
        remaining = iter(inputs)
        layer_inputs = [next(remaining) if spec.input else None for spec in self.specs]
        previous = state or [layer.start for layer in self._layers]
        sums = [_WeightedSum(layer) for layer in self._layers]
        states: list[State] = []
        for step in range(steps):
            current: State = []
            for z, weighted_sum in enumerate(sums):
                if step and self._is_settled(z):
                    current.append(previous[z])
                    continue
                sources = {
                    "input": layer_inputs[z],
                    "forward": (current if self.bottom_up else previous)[z - 1] if z else None,
                    "lateral": previous[z],
                    "backward": previous[z + 1] if z + 1 < len(previous) else None,
                }
                # The paper's update: v(t + 1) = sigma(sum of W v(t) over the links + B).
                net = weighted_sum(sources, (inputs[0].shape[0], *sizes[z]))
                current.append(net.relu() if self.beta is None else softplus(net, self.beta))
            states.append(previous := current)
        return states

    def _is_settled(self, z: int) -> bool:
        """A layer that sees only the still input never changes after the first iteration."""
        spec = self.specs[z]
        return not (spec.forward or spec.lateral or spec.backward or spec.inhibition)

    def _sizes(self, inputs: Sequence[Tensor]) -> list[Size]:
        expected = sum(spec.input is not None for spec in self.specs)
        if len(inputs) != expected or any(each.ndim != 4 for each in inputs):
            shapes = [tuple(each.shape) for each in inputs]
            raise ValueError(f"expected {expected} inputs of shape (N, C, H, W), got {shapes}")
        return list(self._halvings(*inputs[0].shape[2:]))

    def _halvings(self, height: int, width: int) -> Iterator[Size]:
        for z, spec in enumerate(self.specs):
            if isinstance(spec.forward, Sequence):
                height, width = 1, 1
            else:
                stride = 2 if z else spec.input_stride
                if not torch.compiler.is_exporting() and (height % stride or width % stride):
                    raise ValueError(f"layer {z} cannot divide {height}x{width} by {stride}")
                height, width = height // stride, width // stride
            yield height, width


class _WeightedSum:
    """A layer's net input within one unrolling. A source that has not changed, such as the input,
    is convolved once."""

    def __init__(self, layer: Layer) -> None:
        self._links, self._bias = layer.joined_links(), layer.bias
        self._last: dict[str, tuple[Tensor, Tensor]] = {}

    def __call__(self, sources: dict[str, Any], shape: Shape) -> Tensor:
        """The sum of the responses and the bias, as (N, arrays, H, W) for `shape` (N, H, W)."""
        terms: list[Tensor] = []
        size, bias = shape[1:], self._bias
        for name, (template, weight) in self._links.items():
            # The bias rides on the first link, where a convolution adds it at no cost.
            source, own_bias = sources[name], None if terms else bias
            if source.ndim == 1:
                terms.append(template.from_uniform(source, size, own_bias, weight))
                continue
            if name not in self._last or self._last[name][0] is not source:
                self._last[name] = source, template(source, own_bias, weight)
            terms.append(self._last[name][1])
        varying = [term for term in terms if term.ndim == 4]
        uniform = [term for term in terms if term.ndim == 3] if terms else [bias[:, None, None]]
        if not varying:
            return reduce(add, uniform).expand(shape[0], -1, *size)
        if uniform:
            varying.append(reduce(add, uniform).to(varying[0].dtype))
        return reduce(add, varying)
