"""Training the paper's network: the squared difference from a Gaussian blob on each eye."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from facepyramid.data.datasets.examples import Batch
from facepyramid.errors import InputError
from facepyramid.evaluation.localisation import MISSED, eye_errors
from facepyramid.pyramid import Localiser, State
from facepyramid.pyramid.blobs import gaussian_blobs, read_blobs
from facepyramid.training.modules.lingering import Lingering
from facepyramid.training.modules.part import Metrics
from facepyramid.training.modules.unrolled import UnrolledTraining, error_over_time
from facepyramid.training.tensorboard.drawings import Cases


class LocaliserTraining(UnrolledTraining):
    """`sigmas` are the blobs' standard deviations at each resolution, in its own cells. The
    `lingering` examples count as more of each batch."""

    network: Localiser

    def __init__(
        self, sigmas: Sequence[float], lingering: Lingering | None = None, **arguments: Any
    ) -> None:
        super().__init__(**arguments)
        if self.network.steps < 2:
            raise InputError("network.steps must be at least 2")
        self.sigmas, self.lingering = sigmas, lingering

    def shared_step(self, batch: Batch) -> Metrics:
        first = self.network(batch["frames"][:, :1], iterations=1)[0]
        errors = self._errors([first], batch["points"][:, :1])
        # A copy, because under CUDA graphs the network's next call reuses its outputs' memory.
        state = [layer.clone() for layer in first]
        lingering = self.lingering if self.training else None
        if lingering:  # They join after the first iteration, which starts from the start values.
            batch, state = lingering.join(batch, state)
        later = batch["frames"].shape[1] - 1
        rest = slice(1 if later else 0, None)
        states = self.network(batch["frames"][:, rest], later or self.network.steps - 1, state)
        metrics = error_over_time(errors + self._errors(states, batch["points"][:, rest]))
        if lingering:
            lingering.keep(batch, states[-1], self.global_step)
        if not self.training:
            found = read_blobs(self.network.outputs(states[-1])[0].float()).positions
            d_eye = torch.from_numpy(eye_errors(found, batch["points"][:, -1]))
            metrics |= {"d_eye": d_eye.mean(), "missed": (d_eye >= MISSED).float().mean()}
        return metrics

    def cases(self, batch: Batch, iterations: int | None = None) -> Cases:
        # A sequence has one iteration a frame, so for any other number its last frame stands still.
        frames = batch["frames"][:, -1:] if iterations else batch["frames"]
        outputs = self.network.outputs(self.network(frames, iterations)[-1])
        targets = self.targets(batch["points"][:, -1, : self.network.points], outputs)
        errors = _difference(outputs[0], targets[0]).square().sum((1, 2, 3))
        grey = batch["frames"][:, -1].float().mean(1)
        return Cases(errors, grey, targets[0].nan_to_num().amax(1), outputs[0].amax(1))

    def _errors(self, states: list[State], points: Tensor) -> list[Tensor]:
        """After each iteration, for (N, T, k, 2) labels."""
        outputs = [self.network.outputs(state) for state in states]
        labelled = points[:, :, : self.network.points].unbind(1)
        targets = [self.targets(each, outputs[0]) for each in labelled]
        targets *= len(outputs) // len(targets)  # A still picture's stay the same.
        count = self.mean_count(points.new_tensor(len(points)))
        return [_squared_error(*pair) / count for pair in zip(outputs, targets, strict=True)]

    def memory(self) -> dict[str, Any]:
        return {"lingering": self.lingering.state_dict()} if self.lingering else {}

    def recall(self, memory: dict[str, Any]) -> None:
        if self.lingering:
            self.lingering.load_state_dict(memory["lingering"])

    def targets(self, points: Tensor, outputs: list[Tensor]) -> list[Tensor]:
        """The blobs for (N, points, 2), at the resolutions of `outputs`."""
        return [
            gaussian_blobs(points, output.shape[2], output.shape[3], 1 << z, sigma)
            for z, (output, sigma) in enumerate(zip(outputs, self.sigmas, strict=True))
        ]


def _squared_error(outputs: list[Tensor], targets: list[Tensor]) -> Tensor:
    """Summed over all output cells and examples. An unlabelled point's target is NaN."""
    pairs = zip(outputs, targets, strict=True)
    return torch.as_tensor(sum(_difference(*pair).square().sum() for pair in pairs))


def _difference(output: Tensor, target: Tensor) -> Tensor:
    return (target.nan_to_num() - output) * target[..., :1, :1].isfinite()
