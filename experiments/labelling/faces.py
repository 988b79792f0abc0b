"""A face's labels while they are being made. (0, 0) is the top-left pixel's corner."""

from dataclasses import dataclass, field

import numpy as np


def unknown(count, kind=float):
    return field(default_factory=lambda: np.full(count, np.nan, kind))


@dataclass
class Face:
    corners: np.ndarray  # (2,) complex: the box's top left and bottom right
    points: np.ndarray = unknown(5, complex)  # noqa: RUF009
    confidence: float = 1.0
    precision: float = 0.0
    visibility: np.ndarray = unknown(5)  # noqa: RUF009
    head_pose: np.ndarray = unknown(2)  # noqa: RUF009
    openness: np.ndarray = unknown(2)  # noqa: RUF009
    ignore: bool = False

    @property
    def size(self):
        return size_of(self.corners)

    @property
    def upright(self):
        """The unit vector along the face's own x axis."""
        eyes, mouth = self.points[:2], self.points[3:]
        axis = np.diff(eyes)[0] + (mouth.mean() - eyes.mean()) / 1j
        return 1 + 0j if np.isnan(axis) or not axis else axis / abs(axis)

    def holds(self, point):
        first, last = self.corners
        return (
            (first.real < point.real)
            & (point.real < last.real)
            & (first.imag < point.imag)
            & (point.imag < last.imag)
        )

    def scale_odds(self, factor):
        odds = factor * self.confidence
        self.confidence = odds / (odds + 1 - self.confidence)


def size_of(corners):
    sides = corners[..., 1] - corners[..., 0]
    return np.sqrt(np.maximum(sides.real * sides.imag, 1e-6))


def overlaps(first, second):
    """The IoU of each of (N, 2) corners with each of (M, 2)."""
    area = 1
    for part in (np.real, np.imag):
        a, b = part(first)[:, None], part(second)
        area = area * (np.minimum(a[..., 1], b[:, 1]) - np.maximum(a[..., 0], b[:, 0])).clip(0)
    return area / (size_of(first)[:, None] ** 2 + size_of(second) ** 2 - area)
