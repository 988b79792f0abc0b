"""The growing working set that Rprop trains on (Behnke, section 3.2).

Rprop reads progress from the signs of successive gradients. On fresh mini-batches the signs are
noise and its step sizes collapse, so each step sees mostly the examples of the last one.
"""

import torch

from facepyramid.data.datasets.examples import Batch


class WorkingSet:
    """Grows from `first` to `last` examples over a run. Each step, a share `renewal` of the set,
    the oldest, gives way to fresh examples."""

    def __init__(self, first: int, last: int, renewal: float) -> None:
        self.first, self.last, self.renewal = first, last, renewal
        self.examples: Batch = {}

    def advance(self, fresh: Batch, progress: float) -> Batch:
        """The set for the next step, at `progress` from 0 to 1."""
        size = round(self.first * (self.last / self.first) ** progress)
        held = len(next(iter(self.examples.values()), ()))
        taken = max(size - held, round(size * self.renewal), 1)
        for name, values in fresh.items():
            old = self.examples.get(name, values[:0]).to(values.device)
            self.examples[name] = torch.cat([old, values[:taken]])[-size:]
        return dict(self.examples)
