"""facepyramid and its peers behind one interface, each through its public Python call."""

import hashlib
import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime

import facepyramid
from facepyramid import Face
from facepyramid.evaluation.boxes import LOW_CONFIDENCE
from facepyramid.media.files import written_whole

YUNET_SCORE, SCRFD_SCORE = 0.6, 0.5  # their authors' defaults
_NMS_IOU = 0.45  # what both authors score WIDER FACE with
_SIDE = 640


class Contender(NamedTuple):
    start: Callable  # gives a fresh function of an RGB array, which is what gets timed
    faces: Callable  # (its result, the array) -> a list of `Face`

    def finder(self):
        """A function from an array to its faces."""
        call = self.start()
        return lambda rgb: self.faces(call(rgb), rgb)


def ours(model, video=False, **options):
    def start():
        if video:
            return facepyramid.Tracker(model=model, **options).update
        return facepyramid.Detector(model=model, **options)

    return Contender(start, lambda faces, _: faces)


def yunet(path, score=YUNET_SCORE, longer_side=_SIDE, cache=None):
    least = LOW_CONFIDENCE if cache else score
    detector = cv2.FaceDetectorYN.create(str(path), "", (320, 320), least, _NMS_IOU)

    def detect(rgb):
        if (shrink := min(longer_side / max(rgb.shape), 1)) < 1:
            rgb = cv2.resize(rgb, None, fx=shrink, fy=shrink)
        detector.setInputSize(rgb.shape[1::-1])
        rows = detector.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1]
        return np.empty((0, 15)) if rows is None else np.c_[rows[:, :14] / shrink, rows[:, 14]]

    return _of_rows(detect, score, cache, path, least, longer_side)


def scrfd(path, score=SCRFD_SCORE, cache=None):
    """The graph takes 640×640 pixels, and has two anchors in each cell of three strides."""
    least, settings = LOW_CONFIDENCE if cache else score, onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, settings)

    def detect(rgb):
        zoom = _SIDE / max(rgb.shape)
        fitted, canvas = cv2.resize(rgb, None, fx=zoom, fy=zoom), np.zeros((_SIDE, _SIDE, 3), "u1")
        canvas[: len(fitted), : fitted.shape[1]] = fitted
        blob = cv2.dnn.blobFromImage(canvas, 1 / 128, mean=(127.5,) * 3)
        outputs, found = session.run(None, {session.get_inputs()[0].name: blob}), []
        for n, stride in enumerate((8, 16, 32)):
            scores, reaches, points = (each[0] for each in outputs[n::3])
            at = np.flatnonzero(scores >= least)
            cells = np.c_[np.divmod(at // 2, _SIDE // stride)[::-1]]
            before, after = reaches[at, :2], reaches[at, 2:]
            geometry = np.c_[cells - before, before + after, np.tile(cells, 5) + points[at]]
            found.append(np.c_[geometry * stride / zoom, scores[at]])
        rows = np.concatenate(found)
        return rows[np.asarray(cv2.dnn.NMSBoxes(rows[:, :4], rows[:, 14], 0, _NMS_IOU), int)]

    return _of_rows(detect, score, cache, path, least)


def _of_rows(detect, score, cache, path, *settings):
    """`detect` gives OpenCV's rows: a box, five points and a score, from the picture's corner.

    A cache holds the weak detections too. They suppress no stronger one, so it serves any `score`.
    """

    def faces(rows, _):
        rows = rows[rows[:, 14] >= score]
        boxes = np.subtract(rows[:, :4], (0.5, 0.5, 0, 0)).tolist()
        points = (rows[:, 4:14:2] - 0.5 + 1j * (rows[:, 5:14:2] - 0.5)).tolist()
        return list(map(Face, map(tuple, points), rows[:, 14].tolist(), map(tuple, boxes)))

    if cache:
        identity = path.read_bytes() + repr((settings, _NMS_IOU)).encode()
        detect = _remembering(detect, cache / _digest(identity))
    return Contender(lambda: detect, faces)


def _remembering(detect, folder):
    def recall(rgb):
        # Every fourth row of pixels tells pictures apart, and is quick to hash.
        path = folder / f"{_digest(repr(rgb.shape).encode() + rgb[::4].tobytes())}.npy"
        if not path.exists():
            with written_whole(path) as partial:
                np.save(partial, detect(rgb).astype(np.float32))
        return np.load(path)

    return recall


def _digest(content):
    return hashlib.sha256(content).hexdigest()[:24]


def detectors(arguments, low=False, cached=False):
    """Those of YuNet and SCRFD whose files the command line names."""
    options = {"cache": arguments.cache if cached else None}
    options |= {"score": LOW_CONFIDENCE} if low else {}
    named = {"YuNet-n": (yunet, arguments.yunet), "SCRFD-500M": (scrfd, arguments.scrfd)}
    return {name: make(path, **options) for name, (make, path) in named.items() if path}


def yunet_at_full_size(path, **options):
    return yunet(path, longer_side=math.inf, **options)


def yunet_with_bytetrack(path):
    """ByteTrack has its package's defaults. It gets YuNet's weak detections too, from the score
    of 0.1 that its paper uses, and the frames' times."""
    import supervision
    import trackers

    detect = yunet(path, 0.1).start()

    def start():
        tracker = trackers.ByteTrackTracker()

        def update(rgb, time):
            rows = detect(rgb)
            corners = np.c_[rows[:, :2], rows[:, :2] + rows[:, 2:4]] - 0.5
            found = supervision.Detections(corners, confidence=rows[:, 14])
            return tracker.update(found, timestamp=time)

        return update

    def faces(tracked, _):
        return [
            Face((), 1.0, (x, y, right - x, bottom - y), int(id))
            for (x, y, right, bottom), id in zip(tracked.xyxy, tracked.tracker_id, strict=True)
            if id >= 0
        ]

    return Contender(start, faces)
