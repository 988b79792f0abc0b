"""The engine that runs the PyTorch modules themselves: for autograd ascent and for CUDA."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from facepyramid.errors import InputError
from facepyramid.fpga import Likelihood, MarkovPrior, ascend
from facepyramid.fpga.gauss_newton import Expectation
from facepyramid.inference.model import PARTS, Model
from facepyramid.inference.networks import load_network
from facepyramid.inference.patches import cut_patches
from facepyramid.media.grey import GreyPicture, Pixels
from facepyramid.pose import Pose

# Ascent runs on a window this many patches wide about each start, cut at the patch's resolution.
_WINDOW = 2


class TorchEngine:
    @torch.inference_mode(False)
    def __init__(self, model: Model, device: str) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise InputError("device is cuda, but torch finds no CUDA device")
        self._device = device
        self._networks = {
            part: load_network(part, model).requires_grad_(False).to(device) for part in PARTS
        }

    def run(self, part: str, pixels: Pixels) -> list[np.ndarray]:
        outputs = self._networks[part](torch.from_numpy(pixels).to(self._device))
        return [
            each.cpu().numpy() for each in (outputs if isinstance(outputs, list) else [outputs])
        ]

    def ascend(
        self, picture: GreyPicture, starts: Sequence[Pose], priors: Sequence[Expectation | None]
    ) -> list[Pose]:
        likelihood = cast(Likelihood, self._networks["likelihood"])
        size, span = _WINDOW * likelihood.size, _WINDOW * likelihood.span
        windows = self._tensor(cut_patches(picture, starts, size, span))
        middle = Pose((size - 1) * (0.5 + 0.5j), size / span)
        # An infinitely wide prior is no prior.
        expected = [
            prior or Expectation(start, np.inf) for start, prior in zip(starts, priors, strict=True)
        ]
        previous = [
            middle.moved(a.offset_to(b.pose)) for a, b in zip(starts, expected, strict=True)
        ]
        prior = MarkovPrior(
            self._tensor([pose.parameters for pose in previous]),
            self._tensor([each.sigma for each in expected]),
        )
        ends = ascend(likelihood, windows, self._tensor([middle.parameters] * len(starts)), prior)
        return [
            start.moved(middle.offset_to(Pose.of(*end)))
            for start, end in zip(starts, ends.tolist(), strict=True)
        ]

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)
