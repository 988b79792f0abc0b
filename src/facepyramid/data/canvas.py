"""How a picture becomes the localiser's input: laid on a canvas, then subsampled."""

from typing import NamedTuple

import cv2
import numpy as np

from facepyramid.media.images.sampling import Picture, Pixels

CELL = 8  # canvas pixels along a cell of the lowest layer


class Canvas(NamedTuple):
    """Its size is in cells. The paper's is 384x288 pixels."""

    columns: int = 48
    rows: int = 36

    @property
    def middle(self) -> complex:
        """In cells."""
        return complex(self.columns - 1, self.rows - 1) / 2

    def fitted(self, picture: Picture) -> tuple[complex, float]:
        """The picture's middle, and the size of a canvas pixel at which all of it shows."""
        step = max(picture.width / self.columns, picture.height / self.rows) / CELL
        return complex(picture.width - 1, picture.height - 1) / 2, step

    def subsampled(
        self,
        picture: Picture,
        centre: complex,
        right: complex,
        down: complex,
        moves: list[complex],
    ) -> Pixels:
        """(moves, rows, columns): the canvas about `centre`, with the picture moved by each of
        `moves`, in whole canvas pixels. `right` and `down` are as in `Picture.sample`."""
        width, height = self.columns * CELL, self.rows * CELL
        margin = round(max(max(abs(move.real), abs(move.imag)) for move in moves))
        canvas = np.empty((height + 2 * margin, width + 2 * margin), np.uint8)
        picture.sample(centre, right, down, canvas)
        frames = np.empty((len(moves), self.rows, self.columns), np.uint8)
        for frame, move in zip(frames, moves, strict=True):
            left, top = margin - round(move.real), margin - round(move.imag)
            shown = canvas[top : top + height, left : left + width]
            cv2.resize(shown, self, frame, interpolation=cv2.INTER_AREA)
        return frames
