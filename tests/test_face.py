import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facepyramid
from facepyramid.face import Face, d_eye
from facepyramid.media.images.crops import ARCFACE_LANDMARKS
from facepyramid.pose import MEAN_FACE, Pose


def face_at(pose, **attributes):
    return Face(tuple(map(pose.place, MEAN_FACE.tolist())), 0.9, (50, 160, 100, 110), **attributes)


def test_public_names():
    names = {
        "blur",
        "detect",
        "track",
        "Detector",
        "Tracker",
        "Face",
        "Frame",
        "Options",
        "InputError",
    }
    assert {name for name in facepyramid.__all__ if hasattr(facepyramid, name)} == names


@given(st.floats(4, 900), st.floats(-3, 3))
def test_roll_is_the_slope_of_the_eyes(scale, roll):
    assert face_at(Pose.of(scale, roll, 9, 9)).roll == pytest.approx(math.degrees(roll), abs=1e-6)


def test_a_face_survives_json_and_pickle():
    face = face_at(Pose.of(50, 0, 100, 200), id=3, yaw=12.345678, visibility=np.arange(5) / 6)
    record = json.loads(json.dumps(face.as_dict()))
    assert record.pop("right_eye") == record.pop("landmarks")[0] == [75, 182]
    assert record == {
        "left_eye": [125, 182],
        "box": [50, 160, 100, 110],
        "roll": 0,
        "confidence": 0.9,
        "id": 3,
        "yaw": 12.35,
        "pitch": None,
        "eye_openness": None,
        "visibility": [0, 0.167, 0.333, 0.5, 0.667],
        "quality": None,
        "predicted": False,
    }
    assert isinstance(record["id"], int)
    assert {pickle.loads(pickle.dumps(face))} == {face}


def test_d_eye_is_the_worse_eye_over_the_labelled_distance():
    assert d_eye([1 + 0j, 50 + 5j], [0j, 50 + 0j]) == pytest.approx(0.1)


@pytest.mark.parametrize("size", [112, 224])
def test_crop_puts_the_landmarks_where_recognisers_expect_them(size):
    # Red is x and green is y, so each pixel of the crop says where it came from.
    picture = np.dstack([*np.meshgrid(range(256), range(256)), np.zeros((256, 256))]).astype(
        np.uint8
    )
    points = (ARCFACE_LANDMARKS - (56 + 56j)) * (1.5 + 0.7j) + (120 + 130j)
    face = Face(tuple(points), 1.0, (0, 0, 255, 255))
    crop = face.crop(picture, size)
    assert crop.shape == (size, size, 3)
    at = (ARCFACE_LANDMARKS * size / 112).round()
    sources = crop[at.imag.astype(int), at.real.astype(int), :2]
    np.testing.assert_allclose(sources, face.landmarks, atol=1.5)
    np.testing.assert_array_equal(face.crop(picture[..., 0], size), crop[..., 0])


def test_a_margin_shows_more_about_the_same_face(astronaut, detector):
    (face,) = detector(astronaut)
    wide = face.crop(astronaut, 224, margin=0.5).astype(int)
    assert abs(wide[56:168, 56:168] - face.crop(astronaut, 112)).mean() < 6
    with pytest.raises(facepyramid.InputError, match="margin must be"):
        face.crop(astronaut, margin=-0.5)
