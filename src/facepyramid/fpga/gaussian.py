"""The paper's likelihood (eqs. 5 and 13), and Liu's Bayes decision between two such Gaussians."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepyramid.fpga.features import feature_count, linear_features, liu_features, project_windows
from facepyramid.fpga.warping import warp

# The logit of a window that just passes Liu's test: that of the default `min_confidence`.
PASSING_LOGIT = math.log(0.8 / 0.2)
_LEAST_VARIANCE = 1e-6


class Moments(nn.Module):
    """The running sums from which a `Gaussian` is fitted."""

    count: Tensor
    total: Tensor
    products: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        for name, shape in (("count", ()), ("total", (length,)), ("products", (length, length))):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float64))

    def add(self, features: Tensor) -> None:
        self.count += len(features)
        self.total += features.sum(0)
        self.products += features.T @ features


class Gaussian(nn.Module):
    """A class's density, as Liu's δ = -2 ln p + a constant.

    With the first M of N principal components z of y - m, their eigenvalues λ, and the mean ρ of
    the remaining ones:

        δ = Σ z²/λ + (|y - m|² - Σ z²)/ρ + Σ ln λ + (N - M) ln ρ

    Eq. 13 has only the first and the third term, and so has a class without the `residual`. Ascent
    on that alone tends to leave the face.
    """

    projection: Tensor  # (M + 1, N): the eigenvectors, then the mean m
    # With p = projection @ y, δ = squares · p² + linear · p + constant.
    squares: Tensor
    linear: Tensor
    constant: Tensor

    def __init__(self, length: int, components: int, residual: bool = True) -> None:
        super().__init__()
        self.residual = residual
        self.register_buffer("projection", torch.zeros(components + 1, length))
        self.register_buffer("squares", torch.zeros(components + 1))
        self.register_buffer("linear", torch.zeros(components + 1))
        self.register_buffer("constant", torch.zeros(()))

    def fit(self, moments: Moments) -> None:
        mean = moments.total / moments.count
        values, vectors = torch.linalg.eigh(moments.products / moments.count - mean.outer(mean))
        rest = len(mean) - len(self.projection) + 1
        values = values.clamp(min=_LEAST_VARIANCE)
        axes, lambdas, rho = vectors[:, rest:].T, values[rest:], values[:rest].mean()
        precision, log_rho = (1 / rho, rho.log()) if self.residual else rho.new_zeros(2)
        weights, centre = 1 / lambdas - precision, axes @ mean
        self.projection.copy_(torch.cat([axes, mean[None]]))
        self.squares[:-1] = weights
        self.linear.copy_(torch.cat([-2 * weights * centre, -2 * precision[None]]))
        # |y|² is taken as N even in a flat patch, whose shorter y would lie close to every class.
        norms = (len(mean) + mean @ mean) * precision
        volume = lambdas.log().sum() + rest * log_rho
        self.constant.copy_(weights @ centre.square() + norms + volume)

    def distance(self, projected: Tensor) -> Tensor:
        """δ for (..., M + 1) `features @ projection.T`."""
        return (self.linear.addcmul(self.squares, projected) * projected).sum(-1) + self.constant

    def forward(self, features: Tensor) -> Tensor:
        return self.distance(features @ self.projection.T)


class GaussianLikelihood(nn.Module):
    """p(z | face) over Liu's features of a `side` x `side` patch, `span` eye distances wide.

    The patch is cut `oversampling` times as fine and then averaged, which smooths the gradient.
    With `linear`, it is the paper's own: eq. 5's features, and eq. 13's density.
    """

    def __init__(
        self, side: int, span: float, components: int, oversampling: int = 1, linear: bool = False
    ) -> None:
        super().__init__()
        self.side, self.span, self.size = side, span, side * oversampling
        self.linear = linear
        self.face = Gaussian(feature_count(side), components, residual=not linear)

    def features(self, patches: Tensor) -> Tensor:
        return (linear_features if self.linear else liu_features)(self._averaged(patches))

    def log_likelihood(self, patches: Tensor) -> Tensor:
        return self.face(self.features(patches)) / -2

    def _averaged(self, pictures: Tensor) -> Tensor:
        return functional.avg_pool2d(pictures, self.size // self.side)


class BayesClassifier(GaussianLikelihood):
    """A patch is a face when δ_face < θ and δ_face + τ < δ_nonface. Its logit grows with the
    narrower of the two margins, by `gain`."""

    theta: Tensor
    tau: Tensor
    gain: Tensor

    def __init__(
        self, side: int, span: float, components: int, oversampling: int = 1, linear: bool = False
    ) -> None:
        super().__init__(side, span, components, oversampling, linear)
        self.nonface = Gaussian(feature_count(side), components, residual=not linear)
        for name, value in (("theta", 0.0), ("tau", 0.0), ("gain", 1.0)):
            self.register_buffer(name, torch.tensor(value))

    def logits_at(self, pictures: Tensor, poses: Tensor) -> Tensor:
        """The log odds of a face at each pose. The arguments are as `warp` takes them."""
        return self.logit(self.distances_at(pictures, poses))

    def distances_at(self, pictures: Tensor, poses: Tensor) -> Tensor:
        return self.distances(warp(pictures, poses, self.size, self.span))

    def distances(self, patches: Tensor) -> Tensor:
        """(N, size, size) -> (N, 2) δ_face and δ_nonface."""
        return self._distances(self.features(patches) @ self._projection().T)

    def scan(self, pictures: Tensor, stride: int) -> Tensor:
        """(N, H, W) -> (N, rows, columns, 2): `distances` for every window. `stride` counts
        averaged pixels."""
        averaged = self._averaged(pictures)
        return self._distances(project_windows(averaged, self._projection(), self.side, stride))

    def window_pose(self, row: Any, column: Any, stride: int) -> tuple[float, float, Any, Any]:
        """The scale, roll, x and y of a window of `scan`, in the scanned picture."""
        spacing, middle = stride * self.size // self.side, (self.size - 1) / 2
        return self.size / self.span, 0.0, column * spacing + middle, row * spacing + middle

    def logit(self, distances: Tensor) -> Tensor:
        face, nonface = distances.unbind(-1)
        return PASSING_LOGIT + self.gain * (self.theta - face).minimum(nonface - face - self.tau)

    def _projection(self) -> Tensor:
        return torch.cat([self.face.projection, self.nonface.projection])

    def _distances(self, projected: Tensor) -> Tensor:
        face, nonface = projected.chunk(2, -1)
        return torch.stack([self.face.distance(face), self.nonface.distance(nonface)], -1)
