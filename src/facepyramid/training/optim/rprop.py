"""Rprop (Riedmiller and Braun, 1993), with limits on its step sizes that suit a pyramid."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from facepyramid.pyramid import Template

# The limits hold as given up to this many weights into a cell: one 5x5 window.
_PLAIN_FAN_IN = 25


class ScaledRprop(torch.optim.Rprop):
    """torch's Rprop. Only the limits `step_sizes` differ, in two ways.

    They shrink with a template's fan-in: all sources are positive, so the steps of the weights
    into a cell tend to share a sign and add up. And they follow the learning rate's schedule, so
    that a floor high enough to keep the steps from collapsing is gone by the end of the run.
    """

    def __init__(self, params: Iterable[Tensor], **arguments: Any) -> None:
        super().__init__([{"params": [each]} for each in params], **arguments)

    def scale_to(self, network: nn.Module) -> None:
        """Call it once, before a schedule is attached."""
        fan_in = {t.weight: t.fan_in for t in network.modules() if isinstance(t, Template)}
        for group in self.param_groups:
            group["lr"] *= min(_PLAIN_FAN_IN / fan_in.get(group["params"][0], 1), 1)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        for group in self.param_groups:
            scale = group["lr"] / self.defaults["lr"]
            group["step_sizes"] = tuple(scale * limit for limit in self.defaults["step_sizes"])
        return super().step(closure)
