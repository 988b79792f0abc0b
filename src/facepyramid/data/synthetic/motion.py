"""Clips with exact truth, made by moving still faces."""

import cmath
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.images.sampling import Pixels
from facepyramid.pose import BROW_TO_CHIN, Points, Pose

PORTRAITS = Path(__file__).parents[1] / "portraits"
# Model-labelled right and left eyes.
PORTRAIT_EYES = {
    "astronaut.jpg": (203.4 + 101.0j, 246.8 + 103.7j),
    "grace_hopper.jpg": (222.5 + 191.5j, 306.9 + 187.4j),
}

# In eye distances: the oval that is cut out about a face, and the width of its soft edge.
_HALF_WIDTH, _HALF_HEIGHT, _FEATHER = 1.45, 1.9, 0.25


@dataclass(frozen=True)
class Actor:
    """A face in an RGB picture, and its pose in each frame (None while it is off stage)."""

    picture: Pixels
    eyes: tuple[complex, complex]
    path: Callable[[int], Pose | None]

    @classmethod
    def from_portrait(cls, name: str, path: Callable[[int], Pose | None]) -> "Actor":
        return cls(read_pixels(PORTRAITS / name), PORTRAIT_EYES[name], path)


def render(
    background: Pixels, actors: Sequence[Actor], frames: int
) -> Iterator[tuple[Pixels, Points]]:
    """Each RGB frame and its (actors, 2) eyes. Later actors are in front. An actor's eyes are NaN
    while one of them is covered or out of the frame."""
    height, width = background.shape[:2]
    grid = np.arange(width) + 1j * np.arange(height)[:, None]
    for index in range(frames):
        frame = background.astype(np.float32)
        eyes = np.full((len(actors), 2), np.nan, complex)
        for n, actor in enumerate(actors):
            if (pose := actor.path(index)) is None:
                continue
            source = Pose.fit(*actor.eyes)
            zoom = pose.axis / source.axis
            origin = pose.centre - zoom * source.centre
            opacity = _opacity(grid, pose).astype(np.float32)[..., None]
            frame += opacity * (_moved(actor.picture, zoom, origin, (width, height)) - frame)
            eyes[(_opacity(eyes, pose) > 0.5).any(1)] = np.nan
            own = origin + zoom * np.array(actor.eyes)
            if ((own.real >= 0) & (own.real < width) & (own.imag >= 0) & (own.imag < height)).all():
                eyes[n] = own
        yield frame.round().astype(np.uint8), eyes


def crossing_portraits(frames: int = 120) -> Iterator[tuple[Pixels, Points]]:
    """The two shipped portraits swap sides while they bob, roll and zoom, on 480x270 pixels."""

    def path(direction: int, y: float, scale: float) -> Callable[[int], Pose]:
        def pose(index: int) -> Pose:
            progress = index / (frames - 1)
            sway = direction * math.sin(3 * math.pi * progress)
            centre = complex(240 + direction * 340 * (progress - 0.5), y + 15 * sway)
            return Pose(centre, cmath.rect(scale * (1 + 0.1 * sway), 0.45 * sway))

        return pose

    shade = np.linspace((52, 66, 92), (150, 160, 172), 270)
    background = np.repeat(shade[:, None], 480, 1).astype(np.uint8)
    actors = [
        Actor.from_portrait("grace_hopper.jpg", path(-1, 118, 40)),
        Actor.from_portrait("astronaut.jpg", path(1, 142, 44)),
    ]
    return render(background, actors, frames)


def _opacity(points: np.ndarray, pose: Pose) -> np.ndarray:
    local = (points - pose.centre) * (1 / pose.axis) - 1j * BROW_TO_CHIN.drop / 3
    radius = np.hypot(local.real / _HALF_WIDTH, local.imag / _HALF_HEIGHT)
    return ((1 - radius) * _HALF_WIDTH / _FEATHER).clip(0, 1)


def _moved(picture: Pixels, zoom: complex, origin: complex, size: tuple[int, int]) -> np.ndarray:
    source: np.ndarray = picture
    if abs(zoom) < 0.8:  # against aliasing
        source = cv2.GaussianBlur(picture, (0, 0), 0.4 / abs(zoom))
    matrix = np.array([[zoom.real, -zoom.imag, origin.real], [zoom.imag, zoom.real, origin.imag]])
    return cv2.warpAffine(source, matrix, size, borderMode=cv2.BORDER_REPLICATE)
