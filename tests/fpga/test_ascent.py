import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.fpga import Likelihood, MarkovPrior, ascend, warp
from facepyramid.fpga.ascent import log_posterior
from facepyramid.fpga.gauss_newton import gauss_newton_step
from facepyramid.fpga.warping import offsets_to
from facepyramid.inference.detection.patches import cut_patches
from facepyramid.inference.runtime.model import PatchShape
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

TRUTH = torch.tensor([[10.0, 0.2, 40.0, 30.0]], dtype=torch.float64)


@pytest.fixture(scope="module")
def picture():
    coarse = torch.rand(1, 1, 6, 8, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    smooth = torch.nn.functional.interpolate(coarse, (60, 80), mode="bicubic")
    return (smooth[0, 0] * 255).clamp(0, 255)


class Resemblance:
    """A researcher's own likelihood: a Gaussian about one patch."""

    size, span = 16, 3.0

    def __init__(self, picture):
        self.mean = warp(picture, TRUTH, self.size, self.span)

    def log_likelihood(self, patches):
        return -(patches - self.mean).square().mean((1, 2)) / 20


def test_warp_at_unit_step_copies_pixels(picture):
    pose = torch.tensor([[1.0, 0, 12, 21]], dtype=torch.float64)
    torch.testing.assert_close(warp(picture, pose, 5, 5.0)[0], picture[19:24, 10:15])


@given(st.floats(3, 8), st.floats(-3, 3), st.floats(-10, 90), st.floats(-10, 70))
def test_the_fast_path_cuts_the_same_patch_as_warp(picture, scale, roll, x, y):
    pixels = picture.round().byte()
    fast = cut_patches(Picture(pixels.numpy()), [Pose.of(scale, roll, x, y)], PatchShape(16, 3.0))
    np.testing.assert_allclose(
        fast, warp(pixels, torch.tensor([[scale, roll, x, y]]), 16, 3), atol=1.5
    )


def test_gradient_matches_finite_differences(picture):
    likelihood, prior = Resemblance(picture), MarkovPrior(TRUTH, 0.3)
    start = (TRUTH + torch.tensor([0.7, 0.1, 1.3, -0.9])).requires_grad_()
    assert torch.autograd.gradcheck(lambda p: log_posterior(likelihood, picture, p, prior), start)


def test_ascent_climbs_any_likelihood_for_a_batch_of_starts(picture):
    likelihood = Resemblance(picture)
    starts = TRUTH + torch.tensor([[1.5, 0.15, 2, -2], [-1, -0.2, -2, 1]])
    assert isinstance(likelihood, Likelihood)
    with torch.inference_mode():
        ends = ascend(likelihood, picture, starts, steps=40)
    assert offsets_to(ends, TRUTH.expand(2, 4)).abs().max() < 0.01


def test_a_differentiable_ascent_ends_alike_and_has_the_right_gradients(picture):
    likelihood = Resemblance(picture)
    mean, start = likelihood.mean, TRUTH + torch.tensor([0.6, 0.13, 1.1, -0.8])

    def end(start, gain, offset, differentiable=True):
        likelihood.mean = mean + offset
        return ascend(
            likelihood, gain * picture, start, MarkovPrior(start, 0.3), 3, 0.1, differentiable
        )

    inputs = [each.requires_grad_() for each in (start, start.new_tensor(1), start.new_tensor(2))]
    assert torch.autograd.gradcheck(end, inputs, eps=1e-8)  # The gradient jumps at each pixel.
    plain = end(*inputs, differentiable=False)
    assert not plain.requires_grad
    torch.testing.assert_close(end(*inputs), plain)


def test_a_narrow_prior_holds_the_pose_back(picture):
    start = TRUTH + torch.tensor([0, 0, 2.0, 0])
    end = ascend(Resemblance(picture), picture, start, MarkovPrior(start, 0.005), steps=30)
    assert 41.5 < end[0, 2] < 42


def test_the_gauss_newton_step_moves_by_the_misalignment():
    pose, z = Pose.of(20, 0.4, 100, 100), (0.1, -0.2, 0.5, 0.3)
    moved = gauss_newton_step(np.array([pose.centre]), np.array([pose.axis]), np.array([z]))
    np.testing.assert_allclose(np.ravel(moved), pose.moved(z))


def test_warp_names_a_bad_shape(picture):
    with pytest.raises(ValueError, match=r"\(N, 4\)"):
        warp(picture, TRUTH[0], 8, 3.0)
