"""What a video lost on the way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from facepyramid.errors import InputError

Item = TypeVar("Item")


@dataclass
class Damage:
    source: str
    lost: int = 0  # frames
    spoilt: int = 0  # frames that were decoded in part, and are given all the same
    first: float | None = None  # seconds
    ending: str = ""  # how the video broke off, if it did

    def add(self, time: float, lost: int = 0, spoilt: int = 0) -> None:
        self.lost, self.spoilt = self.lost + lost, self.spoilt + spoilt
        if self.first is None and (lost or spoilt):
            self.first = max(time, 0)

    def error(self) -> InputError | None:
        counts = {"lost": self.lost, "partly decoded": self.spoilt}
        harm = [f"{n} frame{'s' * (n > 1)} {what}" for what, n in counts.items() if n]
        within = f"damaged: {' and '.join(harm)}, from {self.first:.1f} s on" if harm else ""
        account = "; ".join(filter(None, (within, self.ending)))
        return InputError(f"{self.source}: {account}") if account else None


def until_damage(frames: Iterable[Item], damage: list[InputError]) -> Iterator[Item]:
    """The frames. The error that follows a damaged video's is put into `damage`, so that what was
    made of them can be kept."""
    try:
        yield from frames
    except InputError as error:
        damage.append(error)
