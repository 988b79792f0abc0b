"""The closed-form step on eq. 9 for a likelihood whose features are the misalignment."""

from collections.abc import Sequence
from typing import NamedTuple

from facepyramid.pose import Pose


class Expectation(NamedTuple):
    """The Markov prior (eq. 7) for one face: where it should be, give or take `sigma`."""

    pose: Pose
    sigma: float


def gauss_newton_step(
    pose: Pose, z: Sequence[float], sigma: float, prior: Expectation | None = None
) -> Pose:
    """The next pose, given the misalignment `z` at `pose` and its standard error.

    Moving by d leaves about z - d, so dz/dpose = -I and no backward pass is needed. With p the
    offset to the prior's pose, |z - d|² / sigma² + |p - d|² / prior.sigma² is least at the mean
    of z and p weighted by their precisions.
    """
    if prior is None:
        return pose.moved(z)
    pull = sigma**2 / (sigma**2 + prior.sigma**2)
    expected = pose.offset_to(prior.pose)
    return pose.moved([seen + pull * (p - seen) for seen, p in zip(z, expected, strict=True)])
