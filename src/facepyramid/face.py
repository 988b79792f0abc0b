"""A found face, and the measure of how well its eyes were found.

(0, 0) is the centre of the top-left pixel of the picture as it is displayed. Left and right are
the subject's, so an upright face has its right eye on the picture's left.
"""

import cmath
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepyramid.pose import Pose

if TYPE_CHECKING:
    from facepyramid.media.images.pictures import PictureSource

# The attributes that `Face.as_dict` gives, and the decimals that each keeps.
_DECIMALS = {
    **dict.fromkeys(("right_eye", "left_eye", "landmarks", "box", "roll"), 2),
    "confidence": 4,
    "id": 0,
    **dict.fromkeys(("yaw", "pitch"), 2),
    **dict.fromkeys(("eye_openness", "visibility", "quality"), 3),
}


@dataclass(frozen=True, slots=True, repr=False)
class Face:
    """One face in one picture or frame. What the model cannot tell is None.

    Attributes:
        points: the landmarks as complex numbers x + iy, in the order of `LANDMARKS`.
        confidence: the probability that it is a face.
        box: (x, y, width, height) of the upright box about the face, clipped to the picture.
        id: the track's number, or None outside a tracker.
        yaw: degrees; positive when the face turns towards the picture's right.
        pitch: degrees; positive when it looks up.
        eye_openness: of the right and the left eye; 0 is shut and about 1 is ordinarily open.
        visibility: (5,) from 0 to 1; low where a landmark is covered, turned away or off the
            picture.
        quality: from 0 to 1; how good a view of this face it is.
        predicted: whether a tracker reports it without having seen it in this frame.
    """

    points: tuple[complex, ...]
    confidence: float
    box: tuple[float, float, float, float]
    id: int | None = None
    yaw: float | None = None
    pitch: float | None = None
    eye_openness: tuple[float, float] | None = None
    visibility: NDArray[np.float64] | None = field(default=None, compare=False)
    quality: float | None = None
    predicted: bool = False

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
        """The pose that lays the mean face on the landmarks."""
        return Pose.fit(self.points[0], self.points[1], (self.points[3] + self.points[4]) / 2)

    def crop(self, image: "PictureSource", size: int = 112, margin: float = 0) -> NDArray[np.uint8]:
        """The face cut from `image` and aligned as ArcFace-style recognisers expect: (size, size)
        for a grey picture, else (size, size, 3) in the picture's own channel order. `margin` shows
        that much more on each side, in parts of the template's width."""
        from facepyramid.media.images.crops import aligned_crop

        return aligned_crop(image, self.points, size, margin)

    def as_dict(self) -> dict[str, Any]:
        """The public attributes as JSON types, to a hundredth of a pixel."""
        rounded = {
            name: None if (value := getattr(self, name)) is None else np.round(value, kept).tolist()
            for name, kept in _DECIMALS.items()
        }
        return rounded | {"predicted": self.predicted}

    def __repr__(self) -> str:
        values = self.as_dict()
        shown = (name for name in values if name != "landmarks" and values[name] is not None)
        return f"Face({', '.join(f'{name}={values[name]}' for name in shown)})"


def d_eye(found: ArrayLike, labelled: ArrayLike) -> NDArray[np.float64]:
    """The worse eye's error over the labelled eye distance (Jesorsky et al., 2001).

    Both arguments are (..., 2) complex right and left eyes, and they broadcast.
    """
    labelled = np.asarray(labelled)
    return abs(np.asarray(found) - labelled).max(-1) / abs(labelled[..., 1] - labelled[..., 0])
