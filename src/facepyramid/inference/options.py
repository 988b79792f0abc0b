"""The options that `detect`, `track`, `Detector`, `Tracker` and the commands share."""

import math
import re
from dataclasses import dataclass, field
from numbers import Integral, Real
from os import PathLike
from typing import TYPE_CHECKING, Any

from facepyramid.errors import InputError
from facepyramid.inference.runtime.model import Model

if TYPE_CHECKING:
    from facepyramid.fpga import Likelihood

SMALLEST_EYE_DISTANCE = 4
ASCENTS = ("gauss_newton", "autograd")


def _option(default: Any, meaning: str, **argument: Any) -> Any:
    """`argument` tells the command line how to read the option; without it, none is offered."""
    return field(default=default, metadata={"meaning": meaning, "argument": argument})


@dataclass(frozen=True, kw_only=True)
class Options:
    model: str | PathLike[str] | Model = _option(  # noqa: RUF009
        "default",
        "default, behnke, park, liu, verma, or a folder that `facepyramid export` wrote",
        type=str,
    )
    min_eye_distance: float | None = _option(
        None,
        "the smallest faces to look for, in pixels; halving it takes four times as long "
        "(default: the model's own, about 1/100 of the shorter side)",
        type=float,
    )
    min_confidence: float | None = _option(
        None,
        "the least confidence to report; raising it loses hard faces (default: the model's own)",
        type=float,
    )
    max_faces: int | None = _option(None, "report only this many, the largest", type=int)
    max_roll: float = _option(
        45.0,
        "how far from upright to search, in degrees; past 45 the search takes three times as "
        "long, past 135 four times",
        type=float,
    )
    ascent: str | None = _option(
        None,
        "how FPGA climbs; autograd imports torch and is slower (default: the model's own)",
        choices=ASCENTS,
    )
    iterations: int | None = _option(
        None,
        "the pyramid's iterations T; time grows with them (default: the model's own)",
        type=int,
    )
    likelihood: "Likelihood | None" = _option(  # noqa: RUF009
        None, "a likelihood of your own, which autograd climbs in place of the model's"
    )
    bgr: bool = _option(False, "arrays are in OpenCV's channel order")
    threads: int = _option(1, "CPU threads for the networks; more help on large pictures", type=int)
    device: str = _option(
        "cpu", "where the networks run: cpu, cuda, or one of several as cuda:1", type=str
    )

    def __post_init__(self) -> None:
        if self.min_eye_distance is not None:
            self._check_range("min_eye_distance", Real, SMALLEST_EYE_DISTANCE)
        if self.min_confidence is not None:
            self._check_range("min_confidence", Real, 0, 1)
        for name in ("max_faces", "iterations"):
            if getattr(self, name) is not None:
                self._check_range(name, Integral, 1)
        self._check_range("max_roll", Real, 0, 180)
        self._check_range("threads", Integral, 1)
        if self.ascent not in (*ASCENTS, None):
            raise InputError(f"ascent must be {' or '.join(ASCENTS)}, not {self.ascent!r}")
        if not (isinstance(self.device, str) and re.fullmatch(r"cpu|cuda(:\d+)?", self.device)):
            raise InputError(f"device must be cpu, cuda or such as cuda:1, not {self.device!r}")

    def _check_range(self, name: str, kind: type, low: float, high: float = math.inf) -> None:
        value: Any = getattr(self, name)
        if not (isinstance(value, kind) and low <= value <= high and math.isfinite(value)):  # type: ignore[operator, arg-type]
            noun = "a whole number" if kind is Integral else "a number"
            bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
            raise InputError(f"{name} must be {noun} {bounds}, not {value!r}")
