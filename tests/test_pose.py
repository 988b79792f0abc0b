import cmath

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.fpga.warping import moved, offsets_to
from facepyramid.pose import LANDMARKS, MEAN_FACE, MIRRORED, Oval, Pose, cell_pose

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


def test_the_mean_face_is_its_own_mirror_image():
    np.testing.assert_allclose(-MEAN_FACE.conj()[list(MIRRORED)], MEAN_FACE)
    assert [LANDMARKS[n] for n in MIRRORED[:2]] == ["left_eye", "right_eye"]


@given(st.floats(4, 900), st.floats(-3, 3), st.floats(-1, 1))
def test_a_box_touches_its_oval_on_all_sides(scale, roll, log_aspect):
    pose, angles = Pose.of(scale, roll, 30, 40), np.linspace(0, 2 * np.pi, 2000)
    stretch = np.exp(log_aspect / 2)
    outline = pose.place(0.3j + np.cos(angles) / stretch + 1.1j * stretch * np.sin(angles))
    edges = outline.real.min(), outline.imag.min(), outline.real.max(), outline.imag.max()
    np.testing.assert_allclose(Oval(0.3, 1, 1.1).box(*pose, log_aspect), edges, atol=scale / 1e4)
