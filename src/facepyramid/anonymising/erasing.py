"""Destroying part of a picture. A Gaussian blur or a fine mosaic can be undone; nine averages of
a face and its surroundings cannot."""

import math

import cv2
import numpy as np

from facepyramid.media.images.canvas import Canvas

_CELLS = 3  # across and down


def erase(canvas: Canvas, covers: np.ndarray) -> Canvas:
    """`covers` are (N, 4) left, top, right and bottom."""
    for plane, zoom in canvas.layers():
        for left, top, right, bottom in ((covers + 0.5) * zoom).clip(0).tolist():
            region = plane[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
            if region.size:
                cells = cv2.resize(region, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
                region[:] = cv2.resize(cells, region.shape[1::-1])
    return canvas
