import cmath

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.media.images.sampling import Picture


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
