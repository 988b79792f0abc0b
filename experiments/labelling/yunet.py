"""YuNet as a teacher. It sees a picture at several scales, every second one mirrored."""

import itertools
import os
from typing import NamedTuple

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnxruntime

from facepyramid.pose import MIRRORED

_LEAST_SCORE, _SAME_FACE = 0.05, 0.35
_SMALLEST_VIEW = 100  # pixels along the longer side
_STRIDES = 8, 16, 32


class View(NamedTuple):
    """What it found at one zoom. (0, 0) is the top-left pixel's corner."""

    zoom: float
    scores: np.ndarray  # (N,)
    corners: np.ndarray  # (N, 2) complex: each box's top left and bottom right
    points: np.ndarray  # (N, 5) complex


class YuNet:
    def __init__(self, path):
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self._yunet = onnxruntime.InferenceSession(path, settings)

    def views(self, rgb, zoom):
        """From `zoom` down, half an octave apart."""
        views, source = [], cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        size = np.array(rgb.shape[1::-1])
        for level in itertools.count():
            own = np.maximum((size * zoom * 0.5 ** (level / 2)).round().astype(int), 1)
            if own.max() < _SMALLEST_VIEW and level > 1:
                return views
            if source.shape[1] >= 3 * own[0]:
                source = cv2.resize(source, own * 2, interpolation=cv2.INTER_AREA)
            pixels = cv2.resize(source, own)
            scores, points = self._detect(cv2.flip(pixels, 1) if level % 2 else pixels)
            if level % 2:
                points = own[0] - points.conj()
                points[:, :2].real = points[:, 1::-1].real.copy()
                points[:, 2:] = points[:, 2:][:, MIRRORED]
            x, y = size / own
            points = (points.real * x + 1j * points.imag * y).astype(np.complex64)
            views.append(View(1 / x, scores, points[:, :2], points[:, 2:]))

    def _detect(self, bgr):
        """Scores, and (N, 7) corners and points."""
        height, width = bgr.shape[:2]
        padded = cv2.copyMakeBorder(bgr, 0, -height % 32, 0, -width % 32, cv2.BORDER_CONSTANT)
        scores, centres, sizes, points = map(
            np.concatenate, zip(*self._layers(padded), strict=True)
        )
        corner = centres - sizes / 2
        boxes = np.c_[corner.real, corner.imag, sizes.real, sizes.imag]
        kept = np.asarray(cv2.dnn.NMSBoxes(boxes, scores, 0, _SAME_FACE), int)
        return scores[kept], np.c_[corner, corner + sizes, points][kept]

    def _layers(self, bgr):
        outputs = self._yunet.run(None, {"input": bgr.transpose(2, 0, 1)[None].astype(np.float32)})
        for n, stride in enumerate(_STRIDES):
            kind, is_object, box, points = (each[0] for each in outputs[n::3])
            scores = np.sqrt(kind * is_object)[:, 0]
            at = np.flatnonzero(scores > _LEAST_SCORE)
            row, column = np.divmod(at, bgr.shape[1] // stride)
            cell, box = column + 1j * row, box[at]
            centres, sizes = cell + _complex(box[:, :2])[:, 0], _complex(np.exp(box[:, 2:]))[:, 0]
            points = cell[:, None] + _complex(points[at])
            yield scores[at], centres * stride, sizes * stride, points * stride


def _complex(xy):
    return xy[:, ::2] + 1j * xy[:, 1::2]
