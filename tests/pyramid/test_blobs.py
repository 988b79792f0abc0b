import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.pyramid.blobs import gaussian_blobs, read_blobs


def blobs(*points):
    return gaussian_blobs(torch.tensor(points), 36, 48, 1, 1.25)


@given(st.floats(3, 44), st.floats(3, 32))
def test_a_blob_is_read_back_to_within_a_tenth_of_a_cell(x, y):
    positions, confidence = read_blobs(blobs((x, y)))
    assert positions[0].tolist() == pytest.approx([x, y], abs=0.1)
    assert confidence > 0.85


def test_each_resolution_has_its_blob_over_the_same_place():
    coarse = gaussian_blobs(torch.tensor([9.5, 21.5]), 9, 12, 4, 0.7)
    assert coarse[5, 2] == 1
    assert coarse[5, 1] == coarse[5, 3] == coarse[4, 2]


def test_a_rival_blob_lowers_the_confidence_and_does_not_move_the_position():
    positions, confidence = read_blobs(blobs((10.0, 10.0)) + 0.9 * blobs((30.0, 20.0)))
    assert positions[0].tolist() == pytest.approx([10, 10], abs=1e-3)
    assert 0.4 < confidence < 0.6


def test_one_weak_eye_lowers_the_confidence_of_the_face():
    outputs = blobs((10.0, 10.0), (17.0, 10.0)) * torch.tensor([1, 0.1])[:, None, None]
    assert read_blobs(outputs).confidence < 0.55


def test_cells_under_the_rising_threshold_are_left_out():
    outputs = torch.zeros(2, 36, 48)
    outputs[:, 10, 10] = 1
    outputs[0, 10, 11] = outputs[1, 10, 13] = 0.2
    assert read_blobs(outputs).positions[:, 0].tolist() == pytest.approx([10 + 0.2 / 1.2, 10])


def test_silent_arrays_and_corners_give_numbers():
    positions, confidence = read_blobs(torch.zeros(1, 36, 48))
    assert positions.isfinite().all()
    assert confidence < 1e-6
    assert read_blobs(blobs((47.0, 35.0))).positions[0].tolist() == pytest.approx(
        [46.3, 34.3], 0.01
    )
