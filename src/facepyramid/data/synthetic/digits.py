"""Examples for the restorer: drawn digits, covered and noisy. They need no data."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from facepyramid.data.datasets.examples import Batch, Examples

_FONT_SIZE, _GLYPH = 64, 80  # pixels
_BOLDNESS = 1, 2, 3
# Standard deviations: of the log width and height, the roll, the slant, and shifts of the whole and
# of its parts, as shares of the side.
_STRETCH, _ROLL, _SLANT, _SHIFT, _BEND = 0.06, 0.08, 0.08, 0.025, 0.012


class Digits:
    """`pictures`: (count, size, size), from 0 to 1. Each is a digit of Pillow's own font, bent at
    random, and each split has its own."""

    def __init__(self, size: int, count: int, split: str) -> None:
        rng = np.random.default_rng(list(split.encode()))
        glyphs = [_glyph(digit, boldness) for digit in "0123456789" for boldness in _BOLDNESS]
        self.pictures = np.stack(
            [_bent(rng, glyphs[n], size) for n in rng.integers(len(glyphs), size=count)]
        )


@dataclass(eq=False)
class DamagedDigits(Examples):
    """Batches of `damaged` and `clean` pictures, (N, size, size), and where they are `covered`."""

    corpus: Digits
    occluder: (
        float  # the side of the grey square that covers part of each, as a share of the picture's
    )
    noise: float  # the standard deviation that is added to each pixel

    def draw(self, rng: np.random.Generator) -> Batch:
        count, pictures = self.batch_size, self.corpus.pictures
        clean, size = pictures[rng.integers(len(pictures), size=count)], pictures.shape[1]
        middle = rng.uniform(0.25, 0.75, (2, count, 1))
        rows, columns = abs((np.arange(size) + 0.5) / size - middle) < self.occluder / 2
        covered = rows[:, :, None] & columns[:, None]
        noisy = clean + rng.normal(0, self.noise, clean.shape)
        damaged = np.where(covered, rng.uniform(0.4, 0.6, (count, 1, 1)), noisy)
        return {
            "damaged": torch.from_numpy(damaged.clip(0, 1)).float(),
            "clean": torch.from_numpy(clean),
            "covered": torch.from_numpy(covered),
        }


def _glyph(digit: str, boldness: int) -> np.ndarray:
    image, font = Image.new("L", (_GLYPH, _GLYPH)), ImageFont.load_default(_FONT_SIZE)
    ImageDraw.Draw(image).text((_GLYPH / 2,) * 2, digit, 255, font, "mm", stroke_width=boldness)
    # Blurred, so that the coarser sampling does not alias.
    return cv2.GaussianBlur(np.asarray(image, np.float32) / 255, (0, 0), 1.0)


def _bent(rng: np.random.Generator, glyph: np.ndarray, size: int) -> np.ndarray:
    along = (np.arange(size) + 0.5) / size - 0.5
    x, y = np.meshgrid(*np.exp(rng.normal(0, _STRETCH, (2, 1))) * along)
    places = (x + rng.normal(0, _SLANT) * y + 1j * y) * np.exp(1j * rng.normal(0, _ROLL))
    shifts = rng.normal(0, _BEND, (3, 3, 2)) + rng.normal(0, _SHIFT, 2)
    field = cv2.resize(shifts, (size, size), interpolation=cv2.INTER_CUBIC)
    where = (field + np.stack([places.real, places.imag], 2)) * _FONT_SIZE + (_GLYPH - 1) / 2
    return cv2.remap(glyph, where.astype(np.float32), None, cv2.INTER_LINEAR)
