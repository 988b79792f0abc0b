"""What the default model says of the shipped portraits when they are changed in a known way."""

import cv2
import numpy as np
import pytest

from facepyramid import Detector
from facepyramid.data.augment.turning import Turning
from facepyramid.data.formats.labels import UNLABELLED
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose


@pytest.fixture(params=PORTRAIT_EYES)
def portrait(request):
    """Its pixels, and each one's place in the frame of the face's pose."""
    pixels, pose = read_pixels(PORTRAITS / request.param), Pose.fit(*PORTRAIT_EYES[request.param])
    grid = np.arange(pixels.shape[1]) + 1j * np.arange(len(pixels))[:, None]
    return pixels, ((grid - pose.centre) / pose.axis)[..., None]


def test_a_plain_portrait_is_frontal_open_eyed_and_visible(detector, portrait):
    (face,) = detector(portrait[0])
    assert max(abs(face.yaw), abs(face.pitch)) < 15
    assert min(face.eye_openness) > 0.5
    assert face.visibility.min() > 0.8


def test_covered_points_are_not_visible_and_cost_quality(detector, portrait):
    pixels, at = portrait
    bar, mask = abs(at.imag + 0.36) < 0.22, abs(at.imag - 0.7) < 0.7
    for cover, hidden in ((bar, [1, 1, 0, 0, 0]), (mask, [0, 0, 1, 1, 1])):
        (face,) = detector(np.where(cover & (abs(at.real) < 1), np.uint8(20), pixels))
        assert (face.visibility < 0.5).tolist() == hidden
        assert face.quality < detector(pixels)[0].quality / 2


def test_a_smaller_or_blurred_view_has_less_quality(detector, portrait):
    pixels = portrait[0]
    worse = (
        cv2.GaussianBlur(pixels, (0, 0), 3),
        cv2.resize(pixels, None, None, 0.4, 0.4, cv2.INTER_AREA),
    )
    assert max(detector(each)[0].quality for each in worse) < detector(pixels)[0].quality


@pytest.mark.parametrize("side", [1, -1])
def test_yaw_is_positive_towards_the_pictures_right(detector, astronaut, side):
    labels = np.array([[*PORTRAIT_EYES["astronaut.jpg"]] + [UNLABELLED] * 4])
    (turned,) = Turning(labels, np.array([0.7 * side])).pictures(iter([Picture(astronaut)]))
    assert 15 < side * detector(turned)[0].yaw < 70


def test_small_dark_and_backlit_faces_are_found(portrait):
    pixels, at = portrait
    is_head = np.hypot(at.real / 1.35, (at.imag + 0.2) / 1.85) < 1
    noise = np.random.default_rng(0).normal(0, 2, pixels.shape)
    hard = pixels, 0.1 * pixels + noise, np.where(is_head, 0.15 * pixels, 230), pixels.mean(2)
    detector, unit = Detector(), abs(at[0, 1, 0] - at[0, 0, 0])
    for eye_distance in (8, 16, 40):
        for each in hard:
            zoom = eye_distance * unit
            small = cv2.resize(
                each.clip(0, 255).astype(np.uint8), None, None, zoom, zoom, cv2.INTER_AREA
            )
            x, y, width, height = detector(small)[0].box
            assert abs(at[int((y + height / 2) / zoom), int((x + width / 2) / zoom)]) < 0.4
            assert 0.4 * np.sqrt(width * height) == pytest.approx(eye_distance, rel=0.2)
