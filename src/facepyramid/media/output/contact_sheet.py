"""Many faces on one picture."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Points

_CELL, _COLUMNS, _SPAN = 160, 8, 4.0  # pixels, cells, eye distances
_BOXES = 1.4  # a cell's side, in a box's longer sides
_RINGS = 6  # Further points are dots, as there may be a hundred.
_RIGHT_EYE, _OTHER, _FOUND = (0, 200, 140), (86, 180, 233), (255, 150, 0)


class Cell(NamedTuple):
    pixels: Pixels
    caption: str
    labelled: Points  # each starts with the eyes; one of the two may be empty
    found: Points
    box: np.ndarray | None = None  # labelled; with one, the eyes may be unlabelled


def contact_sheet(cells: Iterable[Cell]) -> Pixels:
    """Labels are blue, with the right eye's ring green. Found points are orange dots."""
    drawn = [_drawn(cell) for cell in cells]
    columns, rows = min(len(drawn), _COLUMNS), -(-len(drawn) // _COLUMNS)
    sheet = Image.new("RGB", (columns * _CELL, rows * _CELL))
    for n, cell in enumerate(drawn):
        sheet.paste(cell, (n % _COLUMNS * _CELL, n // _COLUMNS * _CELL))
    return np.asarray(sheet)


def _drawn(cell: Cell) -> Image.Image:
    # Upright whatever the labels say, so that swapped eyes show as such.
    if cell.box is None:
        right, left = (cell.labelled if len(cell.labelled) else cell.found)[:2].tolist()
        step = max(abs(left - right), 1) * _SPAN / _CELL
        centre = (right + left) / 2 + 15j * step
    else:
        x, y, width, height = cell.box.tolist()
        centre, step = complex(x + width / 2, y + height / 2), _BOXES * max(width, height) / _CELL
    grey = np.empty((_CELL, _CELL), np.uint8)
    Picture(cell.pixels).sample(centre, step, 1j * step, grey)
    image = Image.fromarray(grey).convert("RGB")
    draw = ImageDraw.Draw(image)

    def in_cell(points: Points) -> list[tuple[int, tuple[float, float]]]:
        shown = (points - centre) / step + (_CELL - 1) * (0.5 + 0.5j)
        return [(n, (at.real, at.imag)) for n, at in enumerate(shown) if abs(at) < 2 * _CELL]

    if cell.box is not None:
        corners = in_cell(np.array([complex(x, y), complex(x + width, y + height)]))
        draw.rectangle([corner for _, corner in corners], outline=_OTHER)
    for n, point in in_cell(cell.labelled):
        draw.circle(point, 4 if n < _RINGS else 1, outline=_OTHER if n else _RIGHT_EYE, width=2)
    for _, point in in_cell(cell.found):
        draw.circle(point, 2, fill=_FOUND)
    draw.rectangle((0, _CELL - 14, _CELL, _CELL), "black")
    draw.text((2, _CELL - 13), cell.caption, "white")
    return image
