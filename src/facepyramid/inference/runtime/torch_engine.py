"""The engine that runs the PyTorch modules themselves: for autograd ascent and for CUDA."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from facepyramid.fpga import Likelihood, ascend
from facepyramid.fpga.gauss_newton import Expectation
from facepyramid.inference.networks import frozen_network
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.windows import Windows
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose


class TorchEngine:
    def __init__(self, model: Model, device: str) -> None:
        self._device = device
        self._networks = {part: frozen_network(part, model, device) for part in model.parts}

    def run(self, part: str, pixels: Pixels) -> list[np.ndarray]:
        outputs = self._networks[part](torch.from_numpy(pixels).to(self._device))
        if isinstance(outputs, dict):
            outputs = [torch.cat(list(outputs.values()), 1)]
        return [each.cpu().numpy() for each in outputs]

    def ascend(
        self, picture: Picture, starts: Sequence[Pose], priors: Sequence[Expectation | None]
    ) -> list[Pose]:
        likelihood = cast(Likelihood, self._networks["likelihood"])
        windows = Windows(picture, starts, likelihood, self._device)
        ends = ascend(likelihood, windows.pixels, windows.starts, windows.prior(priors))
        return windows.in_picture(ends)
