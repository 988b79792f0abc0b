"""The growing sets that Rprop trains on (Behnke, section 3.2).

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
        size, held = _grown(self.first, self.last, progress), _length(self.examples)
        taken = max(size - held, round(size * self.renewal), 1)
        for name, values in fresh.items():
            old = self.examples.get(name, values[:0]).to(values.device)
            self.examples[name] = torch.cat([old, values[:taken]])[-size:]
        return dict(self.examples)


class GrowingSubsets:
    """The paper's own: random subsets of the whole set, which the run's first batch must hold.
    Each contains the last. They grow from `first` examples, to all at the progress `whole_from`."""

    def __init__(self, first: int, whole_from: float) -> None:
        self.first, self.whole_from = first, whole_from
        self.examples: Batch = {}

    def advance(self, fresh: Batch, progress: float) -> Batch:
        if not self.examples:  # Every process must shuffle alike.
            random = torch.Generator().manual_seed(torch.initial_seed())
            order = torch.randperm(_length(fresh), generator=random)
            self.examples = {name: values[order] for name, values in fresh.items()}
        size = _grown(self.first, _length(self.examples), min(progress / self.whole_from, 1))
        return {name: self.examples[name][:size].to(each.device) for name, each in fresh.items()}


def _grown(first: int, last: int, progress: float) -> int:
    return round(first * (last / first) ** progress)


def _length(batch: Batch) -> int:
    return len(next(iter(batch.values()), ()))
