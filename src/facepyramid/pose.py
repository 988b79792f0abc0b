"""Where a face is: scale, roll and position.

A point is the complex number x + iy, with (0, 0) at the centre of the top-left pixel and y
pointing down. Multiplying by a complex number then scales and rolls clockwise on screen.
"""

import cmath
import functools
import math
from collections.abc import Sequence
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]

# The landmarks, in the order that every array of them has, and the one that each becomes in a
# mirror. Left and right are the subject's.
LANDMARKS = ("right_eye", "left_eye", "nose", "mouth_right", "mouth_left")
MIRRORED = (1, 0, 2, 4, 3)

# The mean face's landmarks in the frame of its own pose. The unit is its eye distance and the
# origin the centroid of the eyes and the mouth.
MEAN_FACE: Points = np.array([-0.5 - 0.36j, 0.5 - 0.36j, 0.25j, -0.43 + 0.72j, 0.43 + 0.72j])
_MEAN_ANCHORS = np.array([MEAN_FACE[0], MEAN_FACE[1], MEAN_FACE[3:].mean()])


class Offset(NamedTuple):
    """A move from one pose to another, in the first one's frame and eye distances."""

    log_scale: float
    roll: float
    x: float
    y: float


class Pose(NamedTuple):
    """The similarity that lays the mean face on a face: Park's warp parameters (s, θ, cx, cy).

    `axis` runs from the mean face's right eye to its left eye. It is fitted to the mouth as well
    as the eyes, so it keeps its length when the head turns and the eyes draw together.
    """

    centre: complex
    axis: complex

    @classmethod
    def of(cls, scale: float, roll: float, x: float, y: float) -> "Pose":
        """From an eye distance in pixels, a roll in radians and a centre."""
        return cls(complex(x, y), cmath.rect(scale, roll))

    @classmethod
    def fit(cls, right_eye: complex, left_eye: complex, mouth: complex = cmath.nan) -> "Pose":
        points = (right_eye, left_eye) if cmath.isnan(mouth) else (right_eye, left_eye, mouth)
        centre, axis = (sum(map(mul, each, points)) for each in _fit_weights(len(points)))
        return cls(complex(centre), complex(axis))

    @property
    def scale(self) -> float:
        return abs(self.axis)

    @property
    def roll(self) -> float:
        return cmath.phase(self.axis)

    @property
    def parameters(self) -> tuple[float, float, float, float]:
        """(scale, roll, x, y), as `Pose.of` and the tensors of `facepyramid.fpga` take them."""
        return self.scale, self.roll, self.centre.real, self.centre.imag

    def place(self, point: complex) -> complex:
        """A point of this pose's frame, in the picture."""
        return self.centre + self.axis * point

    def moved(self, offset: Sequence[float]) -> "Pose":
        log_scale, roll, x, y = offset
        return Pose(self.place(complex(x, y)), self.axis * cmath.exp(complex(log_scale, roll)))

    def offset_to(self, other: "Pose") -> Offset:
        turn = cmath.log(other.axis / self.axis)
        shift = (other.centre - self.centre) / self.axis
        return Offset(turn.real, turn.imag, shift.real, shift.imag)


class Oval(NamedTuple):
    """A face's outline: an ellipse in its pose's frame, whose centre lies `drop` below the pose's.
    A face's box is the upright box about it."""

    drop: float
    half_width: float
    half_height: float

    def box(self, centre: Any, axis: Any, log_aspect: Any = 0.0) -> tuple[Any, Any, Any, Any]:
        """Left, top, right and bottom, for one pose's numbers or for arrays of them. `log_aspect`
        stretches the oval and keeps its area."""
        if self.drop:
            centre = centre + axis * (1j * self.drop)
        stretch = math.e**log_aspect
        across, along = self.half_width**2 / stretch, self.half_height**2 * stretch
        cos, sin = axis.real**2, axis.imag**2
        x, y = (across * cos + along * sin) ** 0.5, (across * sin + along * cos) ** 0.5
        return centre.real - x, centre.imag - y, centre.real + x, centre.imag + y


# Of a pose that is fitted to the landmarks, and of one that is the face's box.
BROW_TO_CHIN, WHOLE_FACE = Oval(0.3, 1.0, 1.1), Oval(0.0, 1.25, 1.25)


def is_inside(point: complex, size: tuple[int, int]) -> bool:
    """Whether it lies on a picture of this width and height."""
    return -0.5 <= point.real <= size[0] - 0.5 and -0.5 <= point.imag <= size[1] - 0.5


def fit_poses(points: Points, model: Points = _MEAN_ANCHORS) -> tuple[Points, Points]:
    """The least-squares centres and axes that lay `model` (k,) on `points` (..., k), which may
    hold NaN. The default model is the mean face's right eye, left eye and mouth centre."""
    known = ~np.isnan(points)
    count = known.sum(-1, keepdims=True)
    points = np.where(known, points, 0)
    model_centroid = (model * known).sum(-1, keepdims=True) / count
    model = (model - model_centroid) * known
    axis = (points * model.conj()).sum(-1) / (abs(model) ** 2).sum(-1)
    return points.sum(-1) / count[..., 0] - axis * model_centroid[..., 0], axis


@functools.cache
def _fit_weights(count: int) -> list[list[complex]]:
    """The fit is linear in the points, and for one face a plain sum is far quicker than NumPy."""
    basis = np.eye(count, dtype=np.complex128)
    return [each.tolist() for each in fit_poses(basis, _MEAN_ANCHORS[:count])]


def cell_pose(row: int, column: int, stride: int) -> Pose:
    """The pose that a proposer's cell stands for. It answers for 1 to 2 strides of scale."""
    return Pose(complex(column + 0.5, row + 0.5) * stride - (0.5 + 0.5j), stride * math.sqrt(2))
