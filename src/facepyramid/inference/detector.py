"""Faces in pictures."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.detection.detections import Detections
from facepyramid.inference.detection.faces import face_of
from facepyramid.inference.methods import open_method
from facepyramid.inference.options import Options
from facepyramid.media.images.pictures import PictureSource, read_picture
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Oval, Pose


class Detector:
    """Finds faces in pictures. It keeps nothing between calls, so threads may share one.

    A picture is a path, bytes, a PIL image, a NumPy array or a tensor. The keyword arguments are
    those of `Options`.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self._method = open_method(self.options)

    @property
    def min_confidence(self) -> float:
        """The option, or else the model's own."""
        return self._method.min_confidence

    @property
    def reads_colour(self) -> bool:
        """If not, grey pictures lose nothing."""
        return self._method.colour

    def __call__(self, image: PictureSource) -> list[Face]:
        """The faces in the picture: the sure ones by size, then the others by confidence."""
        pictures = [self._read(image)]
        return self._faces(pictures, self._method.detect(pictures))[0]

    def batch(self, images: Iterable[PictureSource]) -> list[list[Face]]:
        """The faces in each picture. The pictures may differ in size and kind. On a GPU, they go
        through the networks together."""
        faces, remaining = [], map(self._read, images)
        while pictures := list(itertools.islice(remaining, self._method.pictures_at_once)):
            faces += self._faces(pictures, self._method.detect(pictures))
        return faces

    def refine(self, image: PictureSource, faces: Iterable[Face | ArrayLike]) -> list[Face]:
        """Align another detector's finds, keeping their order. Finds that are less sure than
        `min_confidence` are dropped; with `min_confidence=0` there is one face for each.

        A find is a `Face`, a box (x, y, w, h), the right and left eye (2, 2), or landmarks (5, 2).
        """
        pictures, method = [self._read(image)], self._method
        starts = Detections.at([_pose_of(face, method.settings.oval) for face in faces])
        found = method.align(pictures, starts)
        found = method.refine(pictures, found.where(found.logit >= method.least_logit))
        return self._faces(pictures, found)[0]

    def _read(self, image: PictureSource) -> Picture:
        return read_picture(image, self._method.colour, self.options.bgr)

    def _faces(self, pictures: Sequence[Picture], found: Detections) -> list[list[Face]]:
        faces: list[list[Face]] = [[] for _ in pictures]
        sizes, oval = [(each.width, each.height) for each in pictures], self._method.settings.oval
        for each in found:
            faces[each.picture].append(face_of(each, oval, sizes[each.picture]))
        return faces


def detect(image: PictureSource, **options: Any) -> list[Face]:
    """The faces in one picture, largest first. The keyword arguments are those of `Options`."""
    # A model in a folder may be exported anew between calls, so only the default is kept open.
    checked = Options(**options)
    is_kept = checked.model == "default" and checked.likelihood is None
    return (_kept_detector if is_kept else Detector)(**options)(image)


_kept_detector = functools.lru_cache(maxsize=4)(Detector)


def _pose_of(find: Face | ArrayLike, oval: Oval) -> Pose:
    if isinstance(find, Face):
        return find.pose
    values, pose = np.asarray(find, float), Pose(0j, 0j)
    if values.shape == (4,) and values[2:].min() > 0:
        x, y, width, height = values.tolist()
        scale = (width + height) / (2 * (oval.half_width + oval.half_height))
        pose = Pose(complex(x + width / 2, y + height / 2) - scale * 1j * oval.drop, scale)
    elif values.shape in ((2, 2), (5, 2)):
        points = values[:, 0] + 1j * values[:, 1]
        pose = Pose.fit(points[0], points[1], points[3:].mean() if len(points) == 5 else np.nan)
    if not (np.isfinite(values).all() and pose.scale >= 1):
        raise InputError(
            f"cannot refine {values.tolist()}: give a Face, a box (x, y, w, h), "
            "two eyes (2, 2) or five landmarks (5, 2), in pixels"
        )
    return pose
