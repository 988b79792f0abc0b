"""The default chain, on scripted networks that read a bright square as a face."""

from pathlib import Path

import numpy as np
import pytest

from facepyramid import Detector, Tracker
from facepyramid.inference.detection.detections import Detection, probability
from facepyramid.inference.detection.faces import face_of
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.runtime.settings import DetectionSettings, TrackingSettings
from facepyramid.pose import MEAN_FACE, WHOLE_FACE

COLOUR = {"channels": 3}
PARTS = {
    "proposer": {
        "network": {"steps": 2, "pyramid": {"layers": [{"input_channels": 3}]}},
        "strides": [4, 8, 16],
        "multiple": 16,
    },
    "screen": {"network": {"size": 24, "span": 4.0} | COLOUR},
    "likelihood": {"network": {"size": 48, "span": 5.0} | COLOUR},
    "eyes": {"network": {"size": 32, "span": 0.8}},
}
RED, BLUE = (255, 0, 0), (0, 0, 255)


class Squares:
    """A red square is a face whose box it fills. The proposer also falls for blue ones."""

    patches_at_once, pictures_at_once = 1000, 1

    def __init__(self):
        self.calls = []

    def run(self, part, pixels):
        self.calls.append((part, len(pixels)))
        if part == "proposer":
            return {stride: self._cells(pixels[0].max(2), stride) for stride in (4, 8, 16)}
        heads = {"log_sigma": [-4]}
        if part == "eyes":
            heads |= {"pupil": [0.02, 0.01], "openness": [0.9], "log_blur": [-4]}
        else:
            heads |= {"landmarks": [0] * 10, "log_aspect": [np.log(1.44)], "head_pose": [0.5, -0.1]}
            heads |= {"visibility": [5, 5, 5, -5, 5]}
        heads = {name: np.tile(np.float32(row), (len(pixels), 1)) for name, row in heads.items()}
        return heads if part == "eyes" else heads | self._aligned(pixels[..., 0] / 255, part)

    def _cells(self, levels, stride):
        """It answers where a window of 3 by 3 cells holds a square of about its own size."""
        means = levels.reshape(len(levels) // stride, stride, -1, stride).mean((1, 3)) / 255
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(means, 3), (7, 7))
        inner = windows[..., 2:5, 2:5].sum((2, 3))
        logits = inner - 4 - 0.4 * (windows.sum((2, 3)) - inner)
        return np.float32([[logits, *[0 * logits] * 4]])

    def _aligned(self, red, part):
        size, span = PARTS[part]["network"]["size"], PARTS[part]["network"]["span"]
        steps, area = (np.arange(size) - (size - 1) / 2) * span / size, red.sum((1, 2)) + 1e-3
        log_scale = np.log(np.sqrt(area) * span / size / 2.5).clip(-1)
        z = np.c_[log_scale, 0 * area, red.sum(1) @ steps / area, red.sum(2) @ steps / area]
        return {"misalignment": np.float32(z), "face_logit": np.float32(area > 9)[:, None] * 15 - 9}


@pytest.fixture
def engine(monkeypatch):
    engine = Squares()
    monkeypatch.setattr(
        "facepyramid.inference.methods.default.shared_onnx_engine", lambda *_: engine
    )
    return engine


def model(parts=PARTS, **settings):
    return Model(Path(), "default", parts, {}, DetectionSettings(**settings), TrackingSettings())


def picture(*squares, size=(200, 300)):
    pixels = np.zeros((*size, 3), np.uint8)
    for colour, left, top, side in squares:
        pixels[top : top + side, left : left + side] = colour
    return pixels


@pytest.mark.parametrize("make", [Detector, lambda **options: Tracker(**options).update])
def test_every_head_reaches_the_face(engine, make):
    (face,) = make(model=model(calibration=(0.5, -0.25, -1)))(picture((RED, 100, 60, 60)))
    assert face.box == pytest.approx((129.5 - 25, 89.5 - 36, 50, 72), abs=1)
    assert face.confidence == pytest.approx(probability(0.5 * 6 + 1 - 1))
    assert (face.yaw, face.pitch) == pytest.approx((28.65, -5.73), abs=0.01)
    assert face.eye_openness == pytest.approx((0.9, 0.9))
    assert face.visibility.round().tolist() == [1, 1, 1, 0, 1]
    assert 0 < face.quality < 1
    # The left eye is read in a mirror, so both pupils move inwards.
    moves = (np.array(face.points[:2]) - face.points[2]) / 24 - (MEAN_FACE[:2] - MEAN_FACE[2])
    spread = abs(face.points[4] - face.points[3]) / 0.86 / 24
    moves -= (spread - 1) * (MEAN_FACE[:2] - MEAN_FACE[2])
    assert moves == pytest.approx([0.02 + 0.01j, -0.02 + 0.01j], abs=0.004)


def test_the_screen_keeps_the_hopeless_from_the_likelihood(engine):
    assert Detector(model=model())(picture((BLUE, 100, 60, 60))) == []
    assert {part for part, _ in engine.calls} == {"proposer", "screen"}
    assert len(Detector(model=model(), bgr=True)(picture((BLUE, 100, 60, 60)))) == 1


@pytest.mark.parametrize("make", [Detector, lambda **options: Tracker(**options).update])
@pytest.mark.parametrize(("offset", "judge"), [(-1, "screen"), (-3, "likelihood")])
def test_a_screen_with_every_head_settles_the_faces_it_is_sure_of(engine, make, offset, judge):
    parts = PARTS | {
        name: {"network": PARTS[name]["network"] | {"heads": ["face_logit", "landmarks"]}}
        for name in ("screen", "likelihood")
    }
    find = make(model=model(parts, screen_calibration=(1, 0, offset), settled_logit=4))
    (face,) = find(picture((RED, 100, 60, 60)))
    assert face.confidence == pytest.approx(probability(5 if judge == "screen" else 6))
    assert face.yaw == pytest.approx(28.65, abs=0.01)
    assert [part for part, _ in engine.calls if part != "eyes"][-1] == judge


def test_a_crowd_takes_a_few_calls_and_its_small_faces_skip_the_refiner(engine):
    squares = [(RED, 30 + 80 * x, 30 + 80 * y, 26) for x in range(12) for y in range(12)]
    faces = Detector(model=model(), min_eye_distance=8)(picture(*squares, size=(1000, 1000)))
    assert len(faces) == 144
    assert faces[0].eye_openness is None
    assert len([part for part, _ in engine.calls if part != "proposer"]) <= 4


def test_a_doubtful_face_is_read_again_in_a_mirror(engine):
    counts = []
    for doubtful in ((0, 0), (5, 7)):
        engine.calls.clear()
        Detector(model=model(doubtful_logits=doubtful))(picture((RED, 100, 60, 60)))
        counts.append(sum(count for part, count in engine.calls if part == "likelihood"))
    assert counts[0] < counts[1] <= 2 * counts[0]


BEST = Detection(0, 99 + 99j, 40, 5, 0.02, (99 + 99j + 40 * MEAN_FACE).tolist(), 0.0)
BEST = BEST._replace(head_pose=[0, 0], visibility=[5] * 5, openness=[1, 1], log_blur=[-5, -5])


@pytest.mark.parametrize(
    "fault",
    [
        {"axis": 15},
        {"log_blur": [-3, -3]},
        {"head_pose": [0.6, 0]},
        {"head_pose": [0, -0.6]},
        {"visibility": [5, 5, -5, -5, -5]},
        {"openness": [0, 0.1]},
    ],
)
def test_each_fault_lowers_the_quality(fault):
    best, worse = (face_of(each, WHOLE_FACE, (200, 200)) for each in (BEST, BEST._replace(**fault)))
    assert 0 < worse.quality < 0.8 * best.quality < 0.8


def test_a_point_off_the_picture_is_not_visible():
    face = face_of(BEST, WHOLE_FACE, (200, 115))
    assert face.visibility.round().tolist() == [1, 1, 1, 0, 0]
    assert face.box[1] + face.box[3] == 114
