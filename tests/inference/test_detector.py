import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import torch

import facepyramid
from facepyramid import Detector, InputError
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS, Actor, render
from facepyramid.evaluation.stills import score
from facepyramid.face import d_eye
from facepyramid.pose import Pose

EYES = np.array(PORTRAIT_EYES["astronaut.jpg"])


def scene(size, poses):
    actors = [Actor.from_portrait("astronaut.jpg", lambda _, pose=pose: pose) for pose in poses]
    return next(render(np.full((*size, 3), 120, np.uint8), actors, 1))


@pytest.mark.parametrize("ascent", ["gauss_newton", "autograd"])
@pytest.mark.parametrize("name", PORTRAIT_EYES)
def test_each_portrait_has_one_face_under_either_ascent(name, ascent):
    (face,) = facepyramid.detect(PORTRAITS / name, ascent=ascent)
    assert d_eye(face.points[:2], PORTRAIT_EYES[name]) < 0.04
    right, left, nose, mouth_right, mouth_left = face.landmarks
    assert right[0] < nose[0] < left[0]
    assert mouth_right[0] < nose[0] < mouth_left[0]
    assert right[1] < nose[1] < mouth_right[1]
    assert face.id is None


@pytest.mark.parametrize("scale", [10, 14, 22, 33, 50, 75, 110])
def test_faces_are_found_from_the_reach_to_frame_filling(detector, scale):
    picture, eyes = scene((240, 320), [Pose.of(scale, 0.1, 150, 110)])
    (face,) = detector(picture)
    assert d_eye(face.points[:2], eyes[0]) < 0.1


@pytest.mark.parametrize(
    ("degrees", "max_roll"), [(-42, 45), (42, 45), (-100, 120), (135, 180), (178, 180)]
)
def test_rolled_faces_are_found_within_max_roll(degrees, max_roll):
    picture, _ = scene((200, 260), [Pose.of(30, np.radians(degrees), 120, 100)])
    (face,) = Detector(max_roll=max_roll)(picture)
    assert face.roll == pytest.approx(degrees, abs=3)


def test_a_crowd_across_tile_seams_is_found_once_each(astronaut):
    tile, eyes = scene((67, 61), [Pose.of(12, 0, 30, 30)])
    truth = np.vstack([eyes + 61 * x + 67j * y for x in range(30) for y in range(24)])
    faces = Detector(min_eye_distance=10)(np.tile(tile, (24, 30, 1)))
    result = score([[face.points for face in faces]], [truth])
    assert (result.found, result.false_faces) == (1, 0)


def test_the_largest_sure_face_comes_first(detector):
    picture, _ = scene((200, 400), [Pose.of(18, 0, 60, 100), Pose.of(34, 0.5, 260, 100)])
    large, small = detector(picture)
    assert small.box[0] < 100 < large.box[0]
    assert Detector(max_faces=1)(picture) == [large]


def test_the_default_reach_does_not_shrink_with_the_pictures_length(detector):
    picture, _ = scene((200, 200), [Pose.of(14, 0, 100, 100)])
    assert len(detector(np.pad(picture, ((0, 0), (0, 4000), (0, 0)), "edge"))) == 1


def test_lowering_the_threshold_adds_faces_after_the_others(astronaut):
    found = [Detector(min_confidence=least)(astronaut) for least in (0.9, 0.01, 0)]
    assert 1 == len(found[0]) <= len(found[1]) < len(found[2])
    assert found[2][0].points[:2] == pytest.approx(found[0][0].points[:2], abs=0.5)
    confidences = [face.confidence for face in found[2][1:]]
    assert confidences == sorted(confidences, reverse=True)


def test_a_box_is_clipped_to_the_picture(detector, astronaut):
    (whole,), (cut,) = detector(astronaut), detector(astronaut[:, 192:])
    assert whole.box[0] < 192
    assert cut.box[0] == 0
    assert cut.box[2] == pytest.approx(whole.box[0] + whole.box[2] - 192, abs=6)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (40_000, 3), (240, 320, 3)])
def test_a_picture_with_no_face_gives_an_empty_list(detector, shape):
    noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    assert detector.batch([noise, 0 * noise]) == [[], []]


def test_views_and_bgr_give_the_same_faces_and_leave_the_array_alone(detector, astronaut):
    expected, pixels = detector(astronaut), astronaut.copy()
    assert Detector(bgr=True)(pixels[..., ::-1]) == expected
    assert Detector(bgr=True)(PORTRAITS / "astronaut.jpg") == detector(PORTRAITS / "astronaut.jpg")
    assert detector(np.asfortranarray(pixels)) == expected
    (grey,) = detector(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    assert grey.points[:2] == pytest.approx(expected[0].points[:2], abs=0.7)
    np.testing.assert_array_equal(pixels, astronaut)


@pytest.mark.parametrize("ascent", ["gauss_newton", "autograd"])
def test_refine_takes_boxes_eyes_and_faces_and_drops_false_finds(detector, astronaut, ascent):
    finds = [
        (176, 72, 96, 100),
        [(206, 104), (248, 100)],
        (300, 400, 80, 90),
        detector(astronaut)[0],
    ]
    faces = Detector(ascent=ascent).refine(astronaut, finds)
    assert [d_eye(face.points[:2], EYES) < 0.04 for face in faces] == [True] * 3
    with pytest.raises(InputError, match="cannot refine"):
        detector.refine(astronaut, [(1, 2, 0, 0)])


def test_threads_and_pickles_give_the_serial_result(detector, astronaut):
    pictures = [astronaut[n:] for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(detector, pictures)) == detector.batch(pictures)
    assert pickle.loads(pickle.dumps(detector))(astronaut) == detector(astronaut)


@pytest.mark.parametrize(
    "options",
    [
        {"min_eye_distance": 0},
        {"min_confidence": 80},
        {"max_faces": 0},
        {"max_roll": np.nan},
        {"ascent": "x"},
        {"iterations": 0},
        {"likelihood": "x"},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} must be"):
        Detector(**options)


def test_detecting_and_tracking_never_import_torch(crossing_file):
    program = (
        "import sys, facepyramid, facepyramid.cli\n"
        "assert facepyramid.detect(sys.argv[1]) and next(facepyramid.track(sys.argv[2])).faces\n"
        "print(sorted({'torch', 'lightning', 'hydra'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", program, PORTRAITS / "astronaut.jpg", crossing_file]
    assert subprocess.check_output(command, text=True) == "[]\n"


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("ascent", ["gauss_newton", "autograd"])
def test_cuda_finds_the_same_face(astronaut, ascent):
    (face,) = Detector(device="cuda", ascent=ascent)(astronaut)
    assert d_eye(face.points[:2], EYES) < 0.04
