"""The engine that runs the PyTorch modules themselves."""

import torch

from facepyramid.inference.networks import frozen_network
from facepyramid.inference.runtime.engine import OnnxEngine, Outputs
from facepyramid.inference.runtime.model import Model
from facepyramid.media.images.sampling import Pixels
from facepyramid.pyramid import Proposer


class TorchEngine:
    def __init__(self, model: Model, device: str, iterations: int | None = None) -> None:
        self._device, self._iterations = device, iterations
        self._networks = {part: frozen_network(part, model, device) for part in model.parts}
        self.patches_at_once = OnnxEngine.patches_at_once if device == "cpu" else 4096
        self.pictures_at_once = 1 if device == "cpu" else 32

    def run(self, part: str, pixels: Pixels) -> Outputs:
        network, inputs = self._networks[part], torch.from_numpy(pixels).to(self._device)
        if isinstance(network, Proposer):
            layers = zip(network.strides, network(inputs, self._iterations), strict=True)
            outputs = {f"stride_{stride}": cells for stride, cells in layers}
        else:
            outputs = network(inputs)
        return {name: each.cpu().numpy() for name, each in outputs.items()}
