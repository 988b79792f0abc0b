"""Faces in pictures."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.alignment import Estimate
from facepyramid.inference.finders import face_of, open_finder
from facepyramid.inference.options import Options
from facepyramid.media.images.pictures import PictureSource, read_grey
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import BROW_TO_CHIN, Pose

_DEFAULT_REACH_DIVISOR = 128
# Eyes that the refiner moved by more eye distances get a second pass, which starts nearer.
_FAR = 0.04


class Detector:
    """Finds faces in pictures. It keeps nothing between calls, so threads may share one.

    A picture is a path, bytes, a PIL image, a NumPy array or a tensor. The keyword arguments are
    those of `Options`.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self._finder = open_finder(self.options)

    def __call__(self, image: PictureSource) -> list[Face]:
        """The faces in the picture, surest first."""
        picture = self._finder.prepared(read_grey(image, self.options.bgr))
        reach = self.options.reach(max(picture.width, picture.height), _DEFAULT_REACH_DIVISOR)
        return self._faces(picture, self._finder.find(picture, reach)[: self.options.max_faces])

    def batch(self, images: Iterable[PictureSource]) -> list[list[Face]]:
        """The faces in each picture. The pictures may differ in size and kind. On a GPU, they go
        through the networks together."""
        return self._finder.each(self, images)

    def refine(self, image: PictureSource, faces: Iterable[Face | ArrayLike]) -> list[Face]:
        """Align another detector's finds, keeping their order. Finds that are less sure than
        `min_confidence` are dropped; with `min_confidence=0` there is one face for each.

        A find is a `Face`, a box (x, y, w, h), the right and left eye (2, 2), or landmarks (5, 2).
        """
        picture = self._finder.prepared(read_grey(image, self.options.bgr))
        estimates = self._finder.align(picture, [_pose_of(face) for face in faces])
        sure = [each for each in estimates if self._finder.is_sure(each.logit)]
        return self._faces(picture, sure)

    def _faces(self, picture: Picture, estimates: Sequence[Estimate]) -> list[Face]:
        before = [each.points[:2] for each in estimates]
        self._finder.refine_eyes(picture, estimates)
        again = [
            each
            for each, (right, left) in zip(estimates, before, strict=True)
            if max(abs(each.points[0] - right), abs(each.points[1] - left)) > _FAR * each.pose.scale
        ]
        self._finder.refine_eyes(picture, again)
        size = picture.width, picture.height
        return [face_of(each.points, each.logit, size) for each in estimates]


def detect(image: PictureSource, **options: Any) -> list[Face]:
    """The faces in one picture, surest first. The keyword arguments are those of `Options`."""
    # A model in a folder may be exported anew between calls, so only the default is kept loaded.
    make = _kept_detector if Options(**options).model == "default" else Detector
    return make(**options)(image)


_kept_detector = functools.lru_cache(maxsize=4)(Detector)


def _pose_of(find: Face | ArrayLike) -> Pose:
    if isinstance(find, Face):
        return find.pose
    values, pose = np.asarray(find, float), Pose(0j, 0j)
    if values.shape == (4,) and values[2:].min() > 0:
        x, y, width, height = values.tolist()
        scale = (width + height) / (2 * (BROW_TO_CHIN.half_width + BROW_TO_CHIN.half_height))
        pose = Pose(complex(x + width / 2, y + height / 2) - scale * 1j * BROW_TO_CHIN.drop, scale)
    elif values.shape in ((2, 2), (5, 2)):
        points = values[:, 0] + 1j * values[:, 1]
        pose = Pose.fit(points[0], points[1], points[3:].mean() if len(points) == 5 else np.nan)
    if not (np.isfinite(values).all() and pose.scale >= 1):
        raise InputError(
            f"cannot refine {values.tolist()}: give a Face, a box (x, y, w, h), "
            "two eyes (2, 2) or five landmarks (5, 2), in pixels"
        )
    return pose
