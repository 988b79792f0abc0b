"""MediaPipe's BlazeFace and Face Mesh as contenders. It is imported only when one is made."""

import numpy as np

from experiments.benchmarks.peers import Contender
from facepyramid import Face

MESH = "Face Mesh"
_NO_BOX = (np.nan,) * 4  # No table scores their boxes.
# Face Mesh's points: the irises; each eye's corners, then two pairs across its lids; and pairs
# that run from the subject's right to left, and from brow to chin.
_IRISES = 468, 473
_EYES = (33, 133, 160, 144, 158, 153), (362, 263, 385, 380, 387, 373)
_ACROSS, _DOWN = [(234, 454), (33, 263)], [(10, 152)]


def blazeface(full_range=False):
    import mediapipe

    def faces(result, rgb):
        found = []
        for each in result.detections or ():
            eyes = _in_pixels(each.location_data.relative_keypoints[:2], rgb)
            found.append(Face(eyes, each.score[0], _NO_BOX))
        return found

    detection = mediapipe.solutions.face_detection.FaceDetection
    return Contender(lambda: detection(model_selection=int(full_range)).process, faces)


def face_mesh(people=1, video=False):
    import mediapipe

    def faces(result, rgb):
        return [_face(mesh.landmark, rgb) for mesh in result.multi_face_landmarks or ()]

    mesh = mediapipe.solutions.face_mesh.FaceMesh
    return Contender(lambda: mesh(not video, people, refine_landmarks=True).process, faces)


def mesh_entry(arguments, people=1, video=False):
    """Face Mesh by its name, unless the command line leaves MediaPipe out."""
    return {MESH: face_mesh(people, video)} if people and not arguments.alone else {}


def detectors(arguments, people, video=False):
    """Both BlazeFaces, and Face Mesh unless there are no `people`."""
    if arguments.alone:
        return {}
    named = {"BlazeFace, short range": blazeface(), "BlazeFace, full range": blazeface(True)}
    return named | mesh_entry(arguments, people, video)


def _face(mesh, rgb):
    """Yaw and pitch are those of the face's normal. Openness is the eye aspect ratio."""
    height, width = rgb.shape[:2]

    def step(first, second):
        a, b = mesh[first], mesh[second]
        return np.array([(b.x - a.x) * width, (b.y - a.y) * height, (b.z - a.z) * width])

    def aspect(eye):
        length, *gaps = (
            np.hypot(*step(*pair)[:2]) for pair in zip(eye[::2], eye[1::2], strict=True)
        )
        return np.mean(gaps) / length

    across, down = (sum(step(*pair) for pair in pairs) for pairs in (_ACROSS, _DOWN))
    right, below, away = np.cross(down, across)
    return Face(
        _in_pixels([mesh[n] for n in _IRISES], rgb),
        1.0,
        _NO_BOX,
        yaw=np.degrees(np.arctan2(right, -away)),
        pitch=np.degrees(np.arctan2(-below, np.hypot(right, away))),
        eye_openness=tuple(map(aspect, _EYES)),
    )


def _in_pixels(points, rgb):
    return tuple(complex(p.x * rgb.shape[1] - 0.5, p.y * rgb.shape[0] - 0.5) for p in points)
