"""The closed-form step on eq. 9, for a likelihood whose features z are the misalignment.

Moving by d leaves about z - d, so dz/dpose = -I and no backward pass is needed: the likelihood is
greatest at d = z. Under a Gaussian prior, eq. 9's maximum is the mean of that pose and the prior's,
weighted by their precisions. That is a Kalman filter's update, so the tracker's filter takes it.
"""

import numpy as np

from facepyramid.pose import Points


def gauss_newton_step(centre: Points, axis: Points, z: np.ndarray) -> tuple[Points, Points]:
    """As `Pose.moved`, for (N,) poses and (N, 4) misalignments."""
    pairs = as_complex(z)
    return centre + axis * pairs[:, 1], axis * np.exp(pairs[:, 0])


def as_complex(pairs: np.ndarray) -> Points:
    """(N, 2k) reals -> (N, k)."""
    return pairs.astype(np.float64, order="C").view(np.complex128)
