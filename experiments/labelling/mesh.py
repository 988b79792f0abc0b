"""MediaPipe's Face Mesh as the teacher of pupils, eyelids and head pose."""

from typing import NamedTuple

import mediapipe
import numpy as np

from facepyramid.pose import MIRRORED

_SIZE, _SPAN = 256, 2.0  # of the crop: in pixels, and in face sizes
_LANDMARKS = [[468], [473], [1, 4], [61], [291]]
_CORNERS = np.array([[33, 133], [362, 263]])
_LIDS = np.array([[[160, 144], [159, 145], [158, 153]], [[385, 380], [386, 374], [387, 373]]])
_SYMMETRIC = np.array([[33, 263], [234, 454], [61, 291], [127, 356], [93, 323], [70, 300]])
_FOREHEAD, _CHIN = 10, 152
# The lids' gap over the eye's width.
_SHUT, _OPEN = 0.07, 0.29
_PUPIL_OVER_CORNERS = 0.035  # in eye distances
# How far the points may lie from the mirror image's, in eye distances, and their precision then.
_AGREEMENT, _PRECISIONS = (0.04, 0.12), (1.0, 0.4)
_POSES_AGREE = 14  # degrees
# The mesh never turns to profile: its yaws, and the true ones on Pointing'04.
_YAWS = (0, 30, 41, 50, 56, 61), (0, 30, 45, 60, 75, 90)


class Reading(NamedTuple):
    points: np.ndarray  # (5,) complex
    sockets: np.ndarray  # (2,) complex: midway between each eye's corners
    gaps: np.ndarray  # (2,)
    head_pose: np.ndarray  # yaw and pitch in degrees


class FaceMesh:
    def __init__(self):
        self._mesh = mediapipe.solutions.face_mesh.FaceMesh(True, 1, True, 0.3)

    def readings(self, picture, face):
        """Of the face and of its mirror image, or None unless both are found."""
        centre, step = face.corners.mean(), face.upright * face.size * _SPAN / _SIZE
        crop, readings = np.empty((_SIZE, _SIZE, 3), np.uint8), []
        for side in (1, -1):
            picture.sample(centre - (0.5 + 0.5j), side * step, 1j * step, crop)
            if not (found := self._mesh.process(crop).multi_face_landmarks):
                return None
            mesh = _Vertices(found[0].landmark, side)
            points = np.array([mesh[each].mean(0) for each in _LANDMARKS])
            points = np.r_[
                points[list(MIRRORED) if side < 0 else slice(5)], mesh[_CORNERS].mean(1)[::side]
            ]
            placed = centre + step * (points[:, 0] + 1j * points[:, 1])
            gaps = _lengths(mesh[_LIDS]).mean(1) / _lengths(mesh[_CORNERS])
            readings.append(Reading(placed[:5], placed[5:], gaps[::side], _head_pose(mesh, side)))
        return readings


def adopt(face, readings):
    """Give the face the mean of the two readings, if they agree."""
    points, sockets, gaps, head_pose = (np.mean(pair, 0) for pair in zip(*readings, strict=True))
    first, second = readings
    unit = 0.4 * face.size
    apart = abs(first.points - second.points)[:2].max() / unit
    is_own = np.nanmax(np.r_[abs(points - face.points).mean() / unit, 0]) < 0.25
    turned = abs(first.head_pose - second.head_pose).max()
    if apart > _AGREEMENT[1] or turned > _POSES_AGREE or not is_own:
        return
    face.openness = ((gaps - _SHUT) / (_OPEN - _SHUT)).clip(0)
    # Behind a shut lid the mesh's iris sinks, and the pupil does not.
    at_rest = sockets - 1j * face.upright * unit * _PUPIL_OVER_CORNERS
    points[:2] += np.interp(face.openness, (0.25, 0.55), (1, 0)) * (at_rest - points[:2])
    face.points, face.precision = points, np.interp(apart, _AGREEMENT, _PRECISIONS)
    if np.isnan(face.head_pose).all():
        yaw = np.copysign(np.interp(abs(head_pose[0]), *_YAWS), head_pose[0])
        face.head_pose = np.array([yaw, head_pose[1]])


class _Vertices:
    """In the unmirrored crop's pixels, from its middle. Only those asked for are converted."""

    def __init__(self, landmarks, side):
        self._landmarks, self._scale = landmarks, _SIZE * np.array([side, 1, 1])

    def __getitem__(self, numbers):
        chosen = map(self._landmarks.__getitem__, np.ravel(numbers).tolist())
        xyz = np.array([(each.x - 0.5, each.y - 0.5, each.z) for each in chosen]) * self._scale
        return xyz.reshape(*np.shape(numbers), 3)


def _lengths(pairs):
    return np.linalg.norm(pairs[..., 1, :] - pairs[..., 0, :], axis=-1)


def _head_pose(mesh, side):
    across = side * np.diff(mesh[_SYMMETRIC], axis=1).sum((0, 1))
    x, y, z = np.cross(mesh[_CHIN] - mesh[_FOREHEAD], across)  # where the face points
    return np.degrees([np.arctan2(x, -z), np.arctan2(-y, np.hypot(x, z))])
