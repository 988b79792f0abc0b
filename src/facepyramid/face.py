"""A found face, and the measure of how well its eyes were found.

(0, 0) is the centre of the top-left pixel of the picture as it is displayed. Left and right are
the subject's, so an upright face has its right eye on the picture's left.
"""

import cmath
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepyramid.pose import Pose

if TYPE_CHECKING:
    from facepyramid.media.images.pictures import PictureSource

# The ellipse from brow to chin and from cheek to cheek, in the pose's frame.
OVAL_CENTRE, OVAL_HALF_WIDTH, OVAL_HALF_HEIGHT = 0.3j, 1.0, 1.1


@dataclass(frozen=True, slots=True, repr=False)
class Face:
    """One face in one picture or frame.

    Attributes:
        points: the landmarks as complex numbers x + iy.
        confidence: from 0 to 1.
        picture_size: (width, height) of the picture that the face is in.
        id: the track's number, or None outside a tracker.
    """

    points: tuple[complex, ...]
    confidence: float
    picture_size: tuple[int, int]
    id: int | None = None

    @property
    def landmarks(self) -> NDArray[np.float64]:
        """(5, 2) x and y of the right eye, left eye, nose, right and left mouth corner."""
        return np.array([(point.real, point.imag) for point in self.points])

    @property
    def right_eye(self) -> tuple[float, float]:
        return self.points[0].real, self.points[0].imag

    @property
    def left_eye(self) -> tuple[float, float]:
        return self.points[1].real, self.points[1].imag

    @property
    def roll(self) -> float:
        """The slope of the line through the eyes: degrees, clockwise on screen."""
        return math.degrees(cmath.phase(self.points[1] - self.points[0]))

    @property
    def pose(self) -> Pose:
        return Pose.fit(self.points[0], self.points[1], (self.points[3] + self.points[4]) / 2)

    @property
    def box(self) -> tuple[float, float, float, float]:
        """(x, y, width, height) of the upright box from brow to chin, clipped to the picture."""
        pose = self.pose
        centre, cos, sin = pose.place(OVAL_CENTRE), pose.axis.real, pose.axis.imag
        half_width = math.hypot(OVAL_HALF_WIDTH * cos, OVAL_HALF_HEIGHT * sin)
        half_height = math.hypot(OVAL_HALF_WIDTH * sin, OVAL_HALF_HEIGHT * cos)
        x, width = _clipped(centre.real, half_width, self.picture_size[0])
        y, height = _clipped(centre.imag, half_height, self.picture_size[1])
        return x, y, width, height

    def crop(self, image: "PictureSource", size: int = 112) -> NDArray[np.uint8]:
        """The face cut from `image` and aligned as ArcFace-style recognisers expect: (size, size)
        for a grey picture, else (size, size, 3) in the picture's own channel order."""
        from facepyramid.media.images.crops import aligned_crop

        return aligned_crop(image, self.points, size)

    def as_dict(self) -> dict[str, Any]:
        """The public attributes as JSON types, to a hundredth of a pixel."""
        names = ("right_eye", "left_eye", "landmarks", "box", "roll")
        geometry = {name: np.round(getattr(self, name), 2).tolist() for name in names}
        return geometry | {"confidence": round(self.confidence, 4), "id": self.id}

    def __repr__(self) -> str:
        shown = (item for item in self.as_dict().items() if item[0] != "landmarks")
        return f"Face({', '.join(f'{name}={value}' for name, value in shown)})"


def _clipped(middle: float, reach: float, length: int) -> tuple[float, float]:
    start, end = (min(max(edge, 0.0), length - 1.0) for edge in (middle - reach, middle + reach))
    return start, end - start


def d_eye(found: ArrayLike, labelled: ArrayLike) -> NDArray[np.float64]:
    """The worse eye's error over the labelled eye distance (Jesorsky et al., 2001).

    Both arguments are (..., 2) complex right and left eyes, and they broadcast.
    """
    labelled = np.asarray(labelled)
    return abs(np.asarray(found) - labelled).max(-1) / abs(labelled[..., 1] - labelled[..., 0])
