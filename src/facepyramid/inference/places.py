"""Which places in a picture are taken by a face already."""

import bisect
import math
from collections.abc import Iterable

from facepyramid.pose import BROW_TO_CHIN, MEAN_FACE, Pose

# Two faces cannot have their centres closer than this many eye distances and both be seen.
SAME_FACE = 1.0
_BETWEEN_EYES = complex(MEAN_FACE[:2].mean())


class Places:
    """Poses kept in order of x, so that a crowd is not compared pair by pair.

    Two poses are at one place when their centres lie within `distance` of the larger one's eye
    distance and, with `same_scale`, their axes are as close.
    """

    def __init__(
        self, taken: Iterable[Pose] = (), distance: float = SAME_FACE, same_scale: bool = False
    ) -> None:
        self._poses = sorted(taken, key=_x)
        self._largest = max([0.0] + [pose.scale for pose in self._poses])
        self._distance, self._same_scale = distance, same_scale

    def take(self, pose: Pose) -> bool:
        """Take the place of `pose` if it is free, and say whether it was."""
        if not self.is_free(pose):
            return False
        bisect.insort(self._poses, pose, key=_x)
        self._largest = max(self._largest, pose.scale)
        return True

    def is_free(self, pose: Pose) -> bool:
        if not self._poses:
            return True
        reach = self._distance * max(self._largest, pose.scale)
        return not any(self._coincide(pose, other) for other in self._about(pose, reach))

    def hides_eyes(self, pose: Pose) -> bool:
        """Whether the point between the eyes of `pose` lies on a taken face."""
        eyes = pose.place(_BETWEEN_EYES)
        for other in self._about(pose, 2 * max(self._largest, pose.scale)):
            at = (eyes - other.centre) / other.axis - 1j * BROW_TO_CHIN.drop
            if (
                math.hypot(at.real / BROW_TO_CHIN.half_width, at.imag / BROW_TO_CHIN.half_height)
                < 1
            ):
                return True
        return False

    def _about(self, pose: Pose, reach: float) -> list[Pose]:
        first = bisect.bisect_left(self._poses, _x(pose) - reach, key=_x)
        return self._poses[first : bisect.bisect_right(self._poses, _x(pose) + reach, key=_x)]

    def _coincide(self, pose: Pose, other: Pose) -> bool:
        reach = self._distance * max(abs(pose.axis), abs(other.axis))
        if abs(pose.centre - other.centre) >= reach:
            return False
        return not self._same_scale or abs(pose.axis - other.axis) < reach


def _x(pose: Pose) -> float:
    return pose.centre.real
