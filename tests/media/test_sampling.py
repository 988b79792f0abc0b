import cmath

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.media.images.sampling import Picture, YuvPicture
from facepyramid.media.video.frames import VideoFrame
from facepyramid.media.video.planes import picture_of


def smooth(rng, channels):
    return cv2.resize(rng.integers(256, size=(4, 5, *channels), dtype=np.uint8), (200, 160))


def patch(picture, centre, step):
    out = np.empty((8, 8), np.uint8)
    picture.sample(centre, step, 1j * step, out)
    return out


@given(
    st.tuples(st.integers(1, 150), st.integers(1, 150)),
    st.complex_numbers(max_magnitude=200),
    st.builds(cmath.rect, st.floats(0.1, 6.3), st.floats(-3, 3)),
)
def test_keeping_octaves_changes_no_fine_sample(shape, centre, step):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    kept = Picture(pixels)
    kept.keep_octaves()
    np.testing.assert_array_equal(patch(kept, centre, step), patch(Picture(pixels), centre, step))


@given(st.floats(0.5, 20), st.floats(100, 150))
def test_every_octave_keeps_the_coordinates(step, x):
    ramp = np.tile(np.arange(0, 512, 2).clip(max=255).astype(np.uint8), (256, 1))
    x, step = x / 10 + 50, step / 1.5
    expected = 2 * (x + step * (np.arange(8) - 3.5))
    np.testing.assert_allclose(patch(Picture(ramp), x + 128j, step)[0], expected, atol=0.9)
    down = patch(Picture(ramp.T.copy()), 128 + x * 1j, step)[:, 0]
    np.testing.assert_allclose(down, expected, atol=0.9)


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (200, 100))
    assert np.ptp(patch(Picture(stripes), 100 + 100j, 5.3)) <= 1


@given(st.integers(0, 99), st.sampled_from([(), (3,)]), st.sampled_from([(), (3,)]), st.booleans())
def test_many_patches_are_those_cut_one_by_one(seed, channels, wanted, bgr):
    rng = np.random.default_rng(seed)
    picture = Picture(smooth(rng, channels), bgr)
    picture.keep_octaves()
    centres = rng.uniform(-20, 200, 60).view(complex)
    rights = np.exp(rng.uniform(-1, 3, 30) + 1j * rng.uniform(-3, 3, 30))
    downs = rights * rng.choice([1j, -1j], 30)
    together, alone = np.empty((2, 30, 6, 8, *wanted), np.uint8)
    picture.sample_many(centres, rights, downs, together)
    for each in zip(centres, rights, downs, alone, strict=True):
        picture.sample(*each)
    np.testing.assert_allclose(together, alone, atol=2)


@pytest.mark.parametrize("space", [1, 6])
@pytest.mark.parametrize("turn", [(False, 1, 1), (True, -1, 1)])
def test_a_frames_planes_give_the_colours_of_the_converted_frame(space, turn):
    rng = np.random.default_rng(0)
    decoded = av.VideoFrame.from_ndarray(smooth(rng, (3,)))
    decoded = decoded.reformat(format="yuv420p", dst_colorspace=space if space == 1 else None)
    frame = VideoFrame(0, 0.0, decoded, 1, turn)
    centres, rights = rng.uniform(50, 100, 20).view(complex), rng.uniform(0.5, 4, 10) + 0.3j
    ours, converted = np.empty((2, 10, 8, 8, 3), np.uint8)
    picture = picture_of(frame)
    assert isinstance(picture, YuvPicture)
    picture.sample_many(centres, rights, 1j * rights, ours)
    Picture(frame.rgb()).sample_many(centres, rights, 1j * rights, converted)
    assert np.abs(ours.astype(int) - converted).mean() < 2
    picture.sample(centres[0], rights[0], 1j * rights[0], converted[0])
    np.testing.assert_allclose(converted[0], ours[0], atol=2)
