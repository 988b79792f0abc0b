"""The search for new faces, spread over the frames so that none of them is slow."""

import cv2
import numpy as np

from facepyramid.inference.detection.search import Search, Tile
from facepyramid.inference.runtime.settings import TrackingSettings
from facepyramid.media.images.sampling import Picture, Pixels

# In the proposer's pixels: a tile, its overlap on each side, the cells in which changes are
# sought, and the context that a changed area needs.
_TILE, _MARGIN, _CELL, _CONTEXT = 176, 14, 6, 10
# A change must exceed these grey levels plus this share of the brightness, so shadows count too.
_NOISE, _CHANGE = 3.0, 0.07
# Every so many visits search a whole tile, which gives a doubtful still face another chance.
_THOROUGH = 6
# With no face to follow, the search may take as long as it does beside this many.
_IDLE_SHARES = 4


class Sweep:
    """Visits each pass's tiles in turn, and searches only what has changed since the last visit.
    A pass with little to do comes round sooner, so near faces and those that enter a still scene
    are found first."""

    def __init__(
        self,
        search: Search,
        frame: Picture,
        reach: float,
        max_roll: float,
        settings: TrackingSettings,
    ) -> None:
        self._search, self._settings = search, settings
        self._passes = search.passes(frame, reach, max_roll, 0, _TILE, _MARGIN)
        # The pixels that the last visit to each tile searched.
        self._work = [[tile.width * tile.height for tile in each] for each in self._passes]
        self._visits = [0.0] * len(self._passes)  # of tiles, so far
        self._searched: dict[Tile, Pixels] = {}
        self._time = -np.inf

    def due(self, frame: Picture, time: float, tracks: int) -> list[Tile]:
        """What to search in this frame. The first frame is searched whole."""
        seconds, self._time, (least, most) = time - self._time, time, self._settings.sweep_seconds
        rate = self._settings.search_rate * (tracks or _IDLE_SHARES)
        due: list[Tile] = []
        for n, (tiles, work) in enumerate(zip(self._passes, self._work, strict=True)):
            period, first = min(max(sum(work) / rate, least), most), int(self._visits[n])
            self._visits[n] += len(tiles) * min(seconds / period, 1)
            for visit in range(first, int(self._visits[n])):
                rounds, which = divmod(visit, len(tiles))
                part = self._changed(frame, tiles[which], (rounds + which) % _THOROUGH == 0)
                work[which] = part.width * part.height if part else 0
                due += [part] if part else []
        return due

    def _changed(self, frame: Picture, tile: Tile, thorough: bool) -> Tile | None:
        """The part of `tile` about all its changes, if it has any."""
        cells = np.empty((-(-tile.height // _CELL), -(-tile.width // _CELL)), np.uint8)
        frame.glance(tile.centre, _CELL * tile.step, _CELL * 1j * tile.step, cells)
        if thorough or (searched := self._searched.get(tile)) is None:
            self._searched[tile] = cells
            return tile
        least = cv2.convertScaleAbs(cells, None, _CHANGE, _NOISE)
        x, y, w, h = cv2.boundingRect((cv2.absdiff(cells, searched) > least).view(np.uint8))
        if not w:
            return None
        searched[y : y + h, x : x + w] = cells[y : y + h, x : x + w]
        (across, width), (down, height) = (
            self._span(x, w, tile.width),
            self._span(y, h, tile.height),
        )
        return Tile(0, tile.centre + tile.step * complex(across, down), tile.step, width, height)

    def _span(self, first: int, cells: int, length: int) -> tuple[float, int]:
        """The middle, from the tile's, and the size of what to search along one axis."""
        size = min(self._search.padded(cells * _CELL + 2 * _CONTEXT), length)
        slack = (length - size) / 2
        return min(max((first + cells / 2) * _CELL - length / 2, -slack), slack), size
