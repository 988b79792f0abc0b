"""The structured config that `configs/train.yaml` fills, and the kinds of value in it.

Hydra holds the keys and their types to it while it composes; `checking` adds the `Rule`s. This file
must not import torch, for which `--help` would wait.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from omegaconf import MISSING

_COMPILE_MODES = "default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"


class Rule(NamedTuple):
    wanted: str  # what a value must be, in words
    holds: Callable[[Any], bool]


def at_least(least: float) -> Rule:
    return Rule(f"a number of at least {least}", lambda value: value >= least)


Count = Annotated[int, Rule("a whole number of at least 1", lambda value: value >= 1)]
Natural = Annotated[int, Rule("a whole number of at least 0", lambda value: value >= 0)]
Share = Annotated[float, Rule("a share from 0 to 1", lambda value: 0 <= value <= 1)]
Positive = Annotated[float, Rule("a number above 0", lambda value: value > 0)]
Amount = Annotated[float, at_least(0)]
Flag = Annotated[bool, Rule("true or false", lambda _: True)]
Location = Annotated[str, Rule("a path", lambda _: True)]
CompileMode = Annotated[str, Rule("null or a mode of torch.compile", _COMPILE_MODES.__contains__)]
# The arguments of the class that its `_target_` names. `arguments` has the schemas of ours.
Arguments = dict[str, Any]


@dataclass
class TrainConfig:
    """`configs/train.yaml` has the defaults, and says what each key does."""

    name: str = MISSING
    part: str = MISSING
    seed: Natural = MISSING
    steps: Count = MISSING
    steps_per_epoch: Count = MISSING
    val_batches: Count = MISSING
    val_batch_size: Count = MISSING
    start_from: Location | None = MISSING
    signed: Flag = MISSING
    threads: Count | None = MISSING
    workers: Natural = MISSING
    compile: CompileMode | None = MISSING
    network: Arguments = field(default_factory=dict)
    module: Arguments = field(default_factory=dict)
    optimizer: Arguments = MISSING
    data: Arguments = MISSING
    examples: Arguments = field(default_factory=dict)
    val_examples: Arguments = MISSING
    trainer: Arguments = MISSING
    callbacks: dict[str, Any] = field(default_factory=dict)
    logger: dict[str, Any] = field(default_factory=dict)
