"""Which faces to report under `max_faces`."""

import math
from collections.abc import Mapping

# A face must be this many times as large as a reported one to take its place.
_LOYALTY = 1.6
# A reported face that vanishes keeps its place for this many seconds.
_GRACE = 0.3


class Selection:
    """Prefers large faces, and stays on those that it has chosen."""

    def __init__(self, max_faces: int | None) -> None:
        self._max_faces = max_faces
        self._chosen: dict[int, tuple[float, float]] = {}  # each one's size, and when it was shown

    def choose(self, sizes: Mapping[int, float], time: float, cut: bool = False) -> list[int]:
        """Of the tracks that this frame shows, by id, those to report. The oldest comes first."""
        if self._max_faces is None:
            return sorted(sizes)
        grace = -math.inf if cut else _GRACE
        held = {id: last for id, last in self._chosen.items() if time - last[1] <= grace}
        rivals = held | {id: (size, time) for id, size in sizes.items()}
        ranked = sorted(rivals, key=lambda id: -rivals[id][0] * (_LOYALTY if id in held else 1))
        self._chosen = {id: rivals[id] for id in ranked[: self._max_faces]}
        return sorted(self._chosen.keys() & sizes.keys())
