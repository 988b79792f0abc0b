"""Examples that stay in the network for many steps. The paper has none.

A network that is only ever scored up to iteration T is free to drift afterwards, and does: its
activity runs away within 100 iterations. A few examples that carry their state from step to step
score it that late, with no longer an unrolling.
"""

from typing import Any

import torch

from facepyramid.data.datasets.examples import Batch
from facepyramid.pyramid import State

# One runaway example must not drown the others' gradient.
_LARGEST_ACTIVITY = 30.0


class Lingering:
    """`count` examples, each of which goes on from its last state for `lifetime` steps.

    A newcomer starts from the state that another picture left, as after a cut in a video.
    """

    def __init__(self, count: int, lifetime: int) -> None:
        self.count, self.lifetime = count, lifetime
        self.examples: Batch = {}
        self.state: State = []

    def join(self, batch: Batch, state: State) -> tuple[Batch, State]:
        """The batch and its state, with the lingering examples after the others."""
        if not self.state:
            return batch, state
        batch = {name: _joined(values, self.examples[name]) for name, values in batch.items()}
        return batch, [_joined(*pair) for pair in zip(state, self.state, strict=True)]

    def keep(self, batch: Batch, state: State, step: int) -> None:
        """Take them back from a joined batch that ended in `state`, and replace any that is due."""
        slots = torch.arange(self.count)
        stays = (slots * self.lifetime // self.count != step % self.lifetime) & bool(self.state)
        own, newcomer = slots - self.count, slots % len(state[0])
        pictures, states = own.where(stays, newcomer), own.where(stays, newcomer - 1 - self.count)
        # A sequence is played backwards next, so that it goes on from where it stopped.
        self.examples = {name: values[pictures].flip(1) for name, values in batch.items()}
        self.state = [
            layer.detach()[states % len(layer)].clamp(max=_LARGEST_ACTIVITY) for layer in state
        ]

    def state_dict(self) -> dict[str, Any]:
        return {"examples": self.examples, "state": self.state}

    def load_state_dict(self, stored: dict[str, Any]) -> None:
        self.examples, self.state = stored["examples"], stored["state"]


def _joined(fresh: torch.Tensor, kept: torch.Tensor) -> torch.Tensor:
    joined = torch.cat([fresh, kept.to(fresh)])
    return joined.contiguous(memory_format=torch.channels_last) if joined.ndim == 4 else joined
