"""How a picture becomes the localiser's input: laid on a 384x288 canvas, then subsampled."""

import cv2
import numpy as np

from facepyramid.media.grey import GreyPicture, Pixels

WIDTH, HEIGHT = 384, 288
CELL = 8  # canvas pixels along a cell of the lowest layer
COLUMNS, ROWS = WIDTH // CELL, HEIGHT // CELL
# The canvas's middle, in cells.
MIDDLE = complex(COLUMNS - 1, ROWS - 1) / 2


def fitted(picture: GreyPicture) -> tuple[complex, float]:
    """The picture's middle, and the size of a canvas pixel at which the whole picture shows."""
    step = max(picture.width / WIDTH, picture.height / HEIGHT)
    return complex(picture.width - 1, picture.height - 1) / 2, step


def subsampled(
    picture: GreyPicture, centre: complex, right: complex, down: complex, moves: list[complex]
) -> Pixels:
    """(moves, ROWS, COLUMNS): the canvas about `centre`, with the picture moved by each of
    `moves`, in whole canvas pixels. `right` and `down` are as in `GreyPicture.sample`."""
    margin = round(max(max(abs(move.real), abs(move.imag)) for move in moves))
    canvas = np.empty((HEIGHT + 2 * margin, WIDTH + 2 * margin), np.uint8)
    picture.sample(centre, right, down, canvas)
    frames = np.empty((len(moves), ROWS, COLUMNS), np.uint8)
    for frame, move in zip(frames, moves, strict=True):
        left, top = margin - round(move.real), margin - round(move.imag)
        shown = canvas[top : top + HEIGHT, left : left + WIDTH]
        cv2.resize(shown, (COLUMNS, ROWS), frame, interpolation=cv2.INTER_AREA)
    return frames
