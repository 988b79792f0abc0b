"""Following a head by its looks, while it is too turned or covered to pass for a face."""

from typing import NamedTuple

from facepyramid.inference.cuts import likeness
from facepyramid.inference.patches import cut_patches
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose

_MARGIN = 4  # the patch's pixels by which a head may stray from where it is expected
# Correlations. A patch is kept while it fits, because each renewal adds an error of position.
_SAME, _STILL_FITS = 0.8, 0.93


class Looks(NamedTuple):
    patch: Pixels
    pose: Pose  # at which it was cut
    span: float

    def found_in(self, frame: Picture, motion: complex) -> "Looks | None":
        """The same looks, about `motion` pixels from where they were, if the frame has them."""
        size, (centre, axis) = len(self.patch), self.pose
        (there,) = cut_patches(frame, [Pose(centre + motion, axis)], size, self.span)
        score, offset = likeness(there, self.patch[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN])
        if score < _SAME:
            return None
        pose = Pose(centre + motion + offset * axis * self.span / size, axis)
        if score >= _STILL_FITS:
            return self._replace(pose=pose)
        return Looks(cut_patches(frame, [pose], size, self.span)[0], pose, self.span)
