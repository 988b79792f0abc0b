import cmath

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.fpga.warping import moved, offsets_to
from facepyramid.pose import MEAN_FACE, Pose, cell_pose

places = st.floats(-2000, 2000)
poses = st.builds(Pose.of, st.floats(4, 500), st.floats(-3.1, 3.1), places, places)
offsets = st.tuples(*[st.floats(-1.5, 1.5)] * 4)


@given(poses, offsets)
def test_offset_to_undoes_moved(pose, offset):
    assert pose.offset_to(pose.moved(offset)) == pytest.approx(offset, abs=1e-9)


@given(poses, st.booleans())
def test_fit_recovers_the_pose_of_a_mean_face(pose, with_mouth):
    right, left, _, *corners = map(pose.place, MEAN_FACE)
    mouth = sum(corners) / 2 if with_mouth else cmath.nan
    assert Pose.fit(right, left, mouth) == pytest.approx(pose, abs=1e-8)


@given(poses, offsets)
def test_tensors_follow_the_same_algebra(pose, offset):
    start, step = (torch.tensor([x], dtype=torch.float64) for x in (pose.parameters, offset))
    end = moved(start, step)
    assert Pose.of(*end[0].tolist()) == pytest.approx(pose.moved(offset), abs=1e-8)
    np.testing.assert_allclose(offsets_to(start, end), step, atol=1e-9)


def test_positive_roll_is_clockwise_on_screen():
    assert Pose.of(10, 0.3, 0, 0).place(MEAN_FACE[1] - MEAN_FACE[0]).imag > 0


def test_scale_shrinks_less_than_the_eye_distance_when_the_head_turns():
    assert Pose.fit(-0.2 - 0.36j, 0.2 - 0.36j, 0.72j).scale > 0.75


def test_a_cell_sits_in_the_middle_of_its_pixels():
    assert cell_pose(row=1, column=0, stride=4).centre == 1.5 + 5.5j
