"""The switches that give Park's paper as it is written."""

from types import SimpleNamespace

import pytest
import torch

from facepyramid.fpga import GaussianLikelihood, trace_ascent
from facepyramid.fpga.ascent import Trajectory
from facepyramid.fpga.gaussian import Moments
from facepyramid.fpga.literal import LiteralFaceList


def test_linear_features_and_eq_13():
    patches = 255 * torch.rand(300, 4, 4, generator=torch.Generator().manual_seed(0)).double()
    likelihood, moments = GaussianLikelihood(4, 2.0, 5, linear=True).double(), Moments(48)
    features = likelihood.features(patches)
    mixed = likelihood.features(2 * patches[:1] - 3 * patches[1:2])
    torch.testing.assert_close(mixed[0], 2 * features[0] - 3 * features[1])

    moments.add(features)
    likelihood.face.fit(moments)
    values, vectors = torch.linalg.eigh(features.T.cov(correction=0))
    z = (features - features.mean(0)) @ vectors[:, -5:]  # eq. 5
    expected = -((z.square() / values[-5:]).sum(1) + values[-5:].log().sum()) / 2
    torch.testing.assert_close(likelihood.log_likelihood(patches), expected)


@pytest.mark.parametrize("alpha", [0.25, 2.25])
def test_a_fixed_alpha_scales_the_gradient_even_when_it_overshoots(alpha):
    """The objective is -(x - 20)² / 2, so each step leaves 1 - α of the way."""
    ramp = torch.arange(40.0).expand(40, 40)
    parabola = SimpleNamespace(
        size=2, span=1.0, log_likelihood=lambda patches: -((patches.mean((1, 2)) - 20) ** 2) / 2
    )
    poses, _ = trace_ascent(parabola, ramp, torch.tensor([[1.0, 0, 21, 20]]), steps=3, alpha=alpha)
    assert poses[:, 0, 2].tolist() == pytest.approx([20 + (1 - alpha) ** k for k in range(4)], 1e-4)


def test_the_product_never_fades_and_the_scan_comes_every_tenth_frame():
    """A frame here is just its ln p(z | face), and ln th is -2."""
    gaussians = SimpleNamespace(
        fine=SimpleNamespace(theta=4.0),
        climb=lambda value, poses, *_: Trajectory(poses[None], value.expand(1, len(poses))),
    )
    faces, found = LiteralFaceList(gaussians, 0.2), torch.tensor([[10.0, 0, 50, 50]])
    frames = torch.tensor([-1.0] * 12 + [-6.0] * 4 + [-1.0] * 5)
    lists = [faces.update(frame, lambda: found) for frame in frames]
    assert [list(each) for each in lists] == [[0]] * 15 + [[]] * 5 + [[1]]
    assert [each[0].log_ratio for each in lists[10:15]] == [11, 12, 8, 4, 0]
