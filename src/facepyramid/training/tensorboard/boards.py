"""What TensorBoard shows of a run besides its losses. It is drawn after each validation."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, cast

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import TensorBoardLogger
from matplotlib.figure import Figure
from torch import Tensor

from facepyramid.data.datasets.examples import Batch
from facepyramid.pyramid import LayerSpec, Pyramid, State, Template
from facepyramid.training.modules.part import Part
from facepyramid.training.modules.unrolled import UnrolledTraining
from facepyramid.training.tensorboard import drawings

_BATCHES, _SHOWN = 4, 16
_ROWS = 4  # of labelled tiles: examples, or arrays of each kind


class Boards(Callback):
    def __init__(self) -> None:
        self._batches: list[Batch] = []

    def on_validation_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, *_: Any
    ) -> None:
        self._batches = [*self._batches, batch][:_BATCHES]

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        part, batches, self._batches = cast(Part, pl_module), self._batches, []
        logger = next((x for x in trainer.loggers if isinstance(x, TensorBoardLogger)), None)
        if not (logger and trainer.is_global_zero):
            return
        board, step = logger.experiment, trainer.global_step
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            states = _states(part, batches[0])
            for name, picture in _pictures(part, batches, states):
                board.add_image(name, picture, step)
        if states:
            board.add_figure("iterations", _over_iterations(trainer, states), step, close=False)
        optimizer_state = trainer.optimizers[0].state if trainer.optimizers else {}
        for name, weight in part.network.named_parameters():
            if (sizes := optimizer_state.get(weight, {}).get("step_size")) is not None:
                board.add_histogram(f"log10_step_size/{name}", sizes.clamp(min=1e-12).log10(), step)


def _states(part: Part, batch: Batch) -> list[State]:
    """Of the part's pyramid after each iteration, if it has one."""
    states: list[State] = []
    if isinstance(part, UnrolledTraining):
        pyramid = cast(Pyramid, part.network.pyramid)
        with pyramid.register_forward_hook(lambda _, __, unrolled: states.extend(unrolled)):
            part.shared_step(batch)
    return states


def _pictures(
    part: Part, batches: list[Batch], states: list[State]
) -> Iterator[tuple[str, Tensor]]:
    if per_batch := [cases for cases in map(part.cases, batches) if cases]:
        cases = drawings.Cases(*map(torch.cat, zip(*per_batch, strict=True)))
        worst = cases.errors.argsort(descending=True)[:_SHOWN]
        yield "outputs/first", drawings.overlaid(cases.at(torch.arange(len(worst))))
        yield "outputs/worst", drawings.overlaid(cases.at(worst))
    if (patches := part.trajectories(batches[0])) is not None:
        yield "fpga/trajectories", drawings.strips(patches / 255)
    if isinstance(part, UnrolledTraining):
        yield from _unrolled(part, batches[0], states)
    for name, template in part.network.named_modules():
        if isinstance(template, Template):
            yield f"templates/{name.removeprefix('pyramid.')}", drawings.signed(template)


def _unrolled(
    part: UnrolledTraining, batch: Batch, states: list[State]
) -> Iterator[tuple[str, Tensor]]:
    own = cast(int, part.network.steps)
    shown = shown_iterations(own)
    if tiles := part.tiles({name: values[:_ROWS] for name, values in batch.items()}, shown):
        yield "outputs/iterations", drawings.labelled(with_headings(tiles, own))
    for z, spec in enumerate(cast(Pyramid, part.network.pyramid).specs):
        layers: dict[int | str, Tensor] = {
            t: states[t - 1][z][0] for t in shown if t <= len(states)
        }
        names = _liveliest(states[-1][z][0], spec)
        yield f"activity/layer_{z}", drawings.activity(with_headings(layers, own), names)


def shown_iterations(own: int) -> list[int]:
    """Up to a network's `own` T, and well past it."""
    return sorted({1, (own + 1) // 2, own, own + 1, 2 * own, max(3 * own, 10)})


def with_headings(tiles: Mapping[int | str, Tensor], own: int) -> dict[str, Tensor]:
    def heading(t: int | str) -> str:
        if isinstance(t, str):
            return t
        return f"t = {t}" + (" = T" if t == own else ", past T" if t > own else "")

    return {heading(t): each for t, each in tiles.items()}


def _liveliest(layer: Tensor, spec: LayerSpec) -> dict[int, str]:
    """The numbers and names of the most active arrays of each kind."""
    names, first = {}, 0
    for kind, count in spec.kinds.items():
        peaks = layer[first : first + count].amax((1, 2))
        for n in sorted(peaks.topk(min(_ROWS, count)).indices.tolist()):
            names[first + n] = f"{kind} {n}"
        first += count
    return names


def _over_iterations(trainer: Trainer, states: list[State]) -> Figure:
    figure = Figure((8, 3), layout="constrained")
    errors, changes = figure.subplots(1, 2, sharex=True, subplot_kw={"xlabel": "iteration"})
    split = cast(Part, trainer.lightning_module).validated_on
    times = range(1, len(states) + 1)
    logged = [trainer.callback_metrics.get(f"{split}/error_at_{t}", torch.nan) for t in times]
    errors.plot(times, list(map(float, logged)), ".-")
    errors.set(title="validation error", ylim=(0, None))
    for z, layers in enumerate(zip(*states, strict=True)):
        change = [(new - old).abs().mean().item() for old, new in pairwise(layers)]
        changes.plot(times[1:], change, ".-", label=f"layer {z}")
    changes.set(title="mean change of activity", ylim=(0, None))
    changes.legend()
    return figure
