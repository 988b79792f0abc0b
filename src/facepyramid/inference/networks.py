"""A model's parts as PyTorch modules."""

import functools
from os import PathLike
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from facepyramid.errors import InputError
from facepyramid.fpga.coarse_to_fine import Gaussians
from facepyramid.fpga.likelihood import LearnedLikelihood
from facepyramid.inference.runtime.model import Model
from facepyramid.networks.eyes import EyeRefiner
from facepyramid.pyramid import Localiser, Proposer

# Files name a part and never a class, so that opening one cannot run code of its choosing.
NETWORKS: dict[str, type[nn.Module]] = {
    "proposer": Proposer,
    "screen": LearnedLikelihood,
    "likelihood": LearnedLikelihood,
    "eyes": EyeRefiner,
    "localiser": Localiser,
    "gaussians": Gaussians,
}


def build_network(
    part: str,
    arguments: dict[str, Any],
    weights: dict[str, Tensor],
    own_class: type[nn.Module] | None = None,
) -> nn.Module:
    """A network that was trained as a researcher's own class needs that `own_class`."""
    arguments = dict(arguments)
    if (name := arguments.pop("_target_", None)) and not own_class:
        graph = ", or only its graph runs: on a CPU, by default" * (part in NETWORKS)
        raise InputError(f"this {part} is a {name}, so load it with that class{graph}")
    # Making a network draws random weights, which must not disturb the caller's random numbers.
    with torch.random.fork_rng([]):
        network = (own_class or NETWORKS[part])(**arguments)
    network.load_state_dict(weights)
    return network.eval()


def load_weights(part: str, model: str | PathLike[str] | Model) -> dict[str, Tensor]:
    model = Model.open(model)
    if part not in model.parts:
        raise InputError(f"{model.folder}: holds no {part}, only {', '.join(model.parts)}")
    return safetensors.torch.load(model.read(f"{part}.safetensors"))


def load_network(
    part: str,
    model: str | PathLike[str] | Model = "default",
    own_class: type[nn.Module] | None = None,
) -> nn.Module:
    """One part of a shipped or exported model."""
    model = Model.open(model)
    weights = load_weights(part, model)
    return build_network(part, model.parts[part]["network"], weights, own_class)


@functools.lru_cache(maxsize=8)
@torch.inference_mode(False)
def frozen_network(part: str, model: Model, device: str) -> nn.Module:
    """A part that is only to be run, and that all its users share."""
    if device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise InputError(f"device is {device}, but torch finds no CUDA device of that name")
    return load_network(part, model).requires_grad_(False).to(device)
