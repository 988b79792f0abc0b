"""facepyramid and its peers behind one interface, each through its public Python call."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import mediapipe
import numpy as np

import facepyramid


class Contender(NamedTuple):
    start: Callable  # gives a fresh function of an RGB array, which is what gets timed
    eyes: Callable  # (its result, the array) -> each face's right and left eye, as x + iy


def ours(model, video=False, **options):
    def start():
        if video:
            return facepyramid.Tracker(model=model, **options).update
        return facepyramid.Detector(model=model, **options)

    return Contender(start, lambda faces, _: [face.points[:2] for face in faces])


def blazeface(full_range=False):
    def eyes(result, rgb):
        faces = (each.location_data.relative_keypoints for each in result.detections or ())
        return [[_in_pixels(points[n], rgb) for n in (0, 1)] for points in faces]

    detection = mediapipe.solutions.face_detection.FaceDetection
    return Contender(lambda: detection(model_selection=int(full_range)).process, eyes)


def face_mesh(faces=1, video=False):
    def eyes(result, rgb):
        meshes = result.multi_face_landmarks or ()
        return [[_in_pixels(mesh.landmark[n], rgb) for n in (468, 473)] for mesh in meshes]

    mesh = mediapipe.solutions.face_mesh.FaceMesh
    return Contender(lambda: mesh(not video, faces, refine_landmarks=True).process, eyes)


def _in_pixels(point, rgb):
    return complex(point.x * rgb.shape[1] - 0.5, point.y * rgb.shape[0] - 0.5)


def yunet(path):
    detector = cv2.FaceDetectorYN.create(str(path), "", (320, 320), 0.6)

    def detect(rgb):
        if (shrink := 640 / max(rgb.shape)) < 1:
            rgb = cv2.resize(rgb, None, fx=shrink, fy=shrink)
        detector.setInputSize(rgb.shape[1::-1])
        return detector.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1]

    def eyes(rows, rgb):
        zoom = max(max(rgb.shape) / 640, 1)
        return [] if rows is None else ((rows[:, 4:8] + 0.5) * zoom - 0.5).view(np.complex64)

    return Contender(lambda: detect, eyes)


def dlib_hog(path):
    import dlib

    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(str(path))

    def eyes(shapes, _):
        points = (np.array([complex(p.x, p.y) for p in shape.parts()]) for shape in shapes)
        return [[each[36:42].mean(), each[42:48].mean()] for each in points]

    return Contender(lambda: lambda rgb: [predictor(rgb, box) for box in detector(rgb)], eyes)
