import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.distributions import MultivariateNormal

from facepyramid.fpga import MarkovPrior, trace_ascent, warp
from facepyramid.fpga.ascent import log_posterior
from facepyramid.fpga.condensation import condense
from facepyramid.fpga.features import liu_features, project_windows
from facepyramid.fpga.gaussian import PASSING_LOGIT, BayesClassifier, Gaussian, Moments
from facepyramid.fpga.warping import moved, offsets_to
from facepyramid.inference.networks import load_network
from facepyramid.training.modules.gaussians import fit_thresholds

TRUE_POSE = [43.5 / 2, 0.06, 112.0, 58.7]


@pytest.fixture(scope="module")
def gaussians():
    return load_network("gaussians", "park").double()


@pytest.fixture(scope="module")
def grey(astronaut):
    return torch.nn.functional.avg_pool2d(torch.tensor(astronaut[None, ..., 1]).double(), 2)


def noise(*shape, seed=0):
    return 255 * torch.rand(shape, generator=torch.Generator().manual_seed(seed)).double()


def test_the_five_parts_are_each_normalised_and_so_is_the_whole():
    patch = noise(1, 16, 16)
    (features,) = liu_features(patch)
    raw = patch[0], patch[0, 1:] - patch[0, :-1], patch[0, :, 1:] - patch[0, :, :-1]
    raw += patch[0].sum(1), patch[0].sum(0)
    for part, values in zip(features.split([256, 240, 240, 16, 16]), raw, strict=True):
        expected = (values - values.mean()) / values.std(correction=0)
        torch.testing.assert_close(part, expected.flatten(), atol=2e-3, rtol=0)
    assert features.square().mean() == pytest.approx(1, abs=1e-3)


@given(st.integers(6, 15), st.integers(6, 15), st.integers(1, 3))
def test_the_scan_equals_cutting_out_each_window(height, width, stride):
    pictures, filters = noise(2, height, width), noise(5, 108, seed=1) / 255
    windows = pictures.unfold(1, 6, stride).unfold(2, 6, stride)
    expected = (liu_features(windows.flatten(0, 2)) @ filters.T).view(*windows.shape[:3], 5)
    torch.testing.assert_close(project_windows(pictures, filters, 6, stride), expected)


def test_a_scanned_window_lies_at_its_pose(gaussians, grey):
    detector = gaussians.detector
    pose = torch.tensor([detector.window_pose(7, 11, 2)]).double()
    patch = warp(grey, pose, detector.size, detector.span)
    torch.testing.assert_close(detector.scan(grey, 2)[:, 7, 11], detector.distances(patch))


def test_delta_is_the_log_density_of_a_gaussian_with_its_small_variances_pooled():
    features = liu_features(noise(500, 4, 4).cumsum(1) * 1e3)
    moments, gaussian = Moments(48), Gaussian(48, 5).double()
    for half in features.chunk(2):
        moments.add(half)
    gaussian.fit(moments)
    values, vectors = torch.linalg.eigh(features.T.cov(correction=0))
    values[:-5] = values[:-5].mean()
    density = MultivariateNormal(features.mean(0), vectors @ values.diag() @ vectors.T)
    expected = -2 * density.log_prob(features) - 48 * torch.tensor(2 * torch.pi).log()
    torch.testing.assert_close(gaussian(features), expected, atol=1e-3, rtol=0)


def test_a_flat_patch_is_no_face(gaussians):
    for classifier in (gaussians.detector, gaussians.fine):
        flat = torch.full((1, classifier.size, classifier.size), 90.0).double()
        assert classifier.logit(classifier.distances(flat)) < -3


def test_the_gradient_equals_finite_differences(gaussians, grey):
    pose = torch.tensor([[20.3, 0.11, 113.37, 57.21]], dtype=torch.double, requires_grad=True)
    prior = MarkovPrior(torch.tensor([TRUE_POSE]).double(), 0.05)
    assert torch.autograd.gradcheck(
        lambda at: log_posterior(gaussians.fine, grey, at, prior), pose, eps=1e-7, atol=1e-3
    )


def test_the_gradient_equals_the_papers_eqs_11_to_22():
    """In the paper's own setting: linear features, θ = 0 and s = 1, and densities for their logs.
    The picture is bilinear, so that sampling it and its derivatives is exact."""
    size, centre, sigma = 5, torch.tensor([9.3, 10.6]).double(), 0.7
    y, x = torch.meshgrid(*[torch.arange(20).double()] * 2, indexing="ij")
    picture = 0.3 * x - 0.2 * y + 0.05 * x * y
    matrix, offset = noise(3, size**2) / 2550 - 0.05, noise(3, seed=1) / 255  # eq. 5's M and v
    face = MultivariateNormal(torch.zeros(3).double(), torch.tensor([3.0, 2, 1]).double().diag())

    class Linear:
        def __init__(self):
            self.size = self.span = size

        def log_likelihood(self, patches):
            return face.log_prob(patches.flatten(1) @ matrix.T + offset)

    pose = torch.tensor([[1, 0, *centre]], dtype=torch.double, requires_grad=True)
    previous = torch.tensor([[1, 0.2, 9.0, 11.0]], dtype=torch.double)

    # The prior of eq. 7 is over raw parameters, and `MarkovPrior` over offsets, which are the
    # same from a previous pose with s = 1, whatever its roll.
    prior = MarkovPrior(previous, sigma)
    (autograd,) = torch.autograd.grad(log_posterior(Linear(), picture, pose, prior).exp(), pose)

    y0, x0 = (each.flatten() - 2 for each in (y[:size, :size], x[:size, :size]))
    at_x, at_y = centre[0] + x0, centre[1] + y0
    z = matrix @ (0.3 * at_x - 0.2 * at_y + 0.05 * at_x * at_y) + offset  # eq. 5
    di_dx, di_dy = 0.3 + 0.05 * at_y, -0.2 + 0.05 * at_x  # eq. 17
    di_dpose = [x0 * di_dx + y0 * di_dy, -y0 * di_dx + x0 * di_dy, di_dx, di_dy]  # eqs. 16 to 21
    dz_dpose = torch.stack(di_dpose) @ matrix.T  # eq. 15
    p_z = face.log_prob(z).exp()  # eq. 13
    dp_dz = -p_z * face.precision_matrix @ z  # eq. 14
    change = (pose - previous)[0].detach()
    p_pose = (-change.square().sum() / (2 * sigma**2)).exp()  # eq. 7, without its constant
    dp_dpose = -p_pose * change / sigma**2  # eq. 22
    expected = p_z * dp_dpose + p_pose * dz_dpose @ dp_dz  # eqs. 11 and 12
    assert expected.abs().min() > 1e-5
    torch.testing.assert_close(autograd[0], expected, atol=0, rtol=1e-9)


def test_the_trajectory_starts_at_the_start_and_never_descends(gaussians, grey):
    starts = torch.tensor(TRUE_POSE).double() + torch.tensor([[2, 0.1, 2, -2], [-2, -0.1, -2, 1]])
    poses, values = trace_ascent(gaussians.fine, grey, starts, steps=15)
    assert poses.shape == (16, 2, 4)
    assert torch.equal(poses[0], starts)
    assert values.diff(dim=0).min() >= 0
    torch.testing.assert_close(values[5], log_posterior(gaussians.fine, grey, poses[5]))
    errors = offsets_to(torch.tensor([TRUE_POSE]).double(), poses[-1]).norm(dim=1)
    assert errors.max() < 0.12


def test_thresholds_let_through_the_allowed_non_faces_and_no_more():
    random = torch.Generator().manual_seed(0)
    faces = torch.randn(500, 2, generator=random) + torch.tensor([0, 4])
    others = torch.randn(5000, 2, generator=random) + torch.tensor([1, 1])
    classifier = BayesClassifier(4, 2.0, 2)
    found = fit_thresholds(classifier, faces, others, allowed=20)
    assert (classifier.logit(others) > PASSING_LOGIT + 1e-5).sum() == 20
    assert (classifier.logit(faces) > PASSING_LOGIT).float().mean() == pytest.approx(found)
    assert found > 0.6


def test_condensation_gathers_on_the_peak_and_leaves_roll_alone():
    random, peak = torch.Generator().manual_seed(0), torch.tensor([11.0, 0, 53, 48])
    samples, weights = torch.tensor([[10.0, 0, 50, 50]] * 200), torch.full((200,), 1 / 200)
    for _ in range(10):
        samples, weights = condense(samples, weights, lambda s: -(s - peak).square().sum(1), random)
    torch.testing.assert_close(weights @ samples, peak, atol=0.4, rtol=0)
    assert not samples[:, 1].any()


def test_five_starts_bring_more_far_faces_home_than_fine_steps_do(gaussians, grey):
    truth = torch.tensor([TRUE_POSE] * 30).double()
    starts = moved(truth, (noise(30, 4) / 255 - 0.5) * 0.6)

    def home(ends):
        return (offsets_to(truth, ends).norm(dim=1) < 0.15).sum()

    plain = gaussians.climb(grey, starts, steps=(0, 15)).poses[-1]
    assert home(gaussians.climb_from_afar(grey, starts, MarkovPrior(starts, 1.0))) > home(plain)
