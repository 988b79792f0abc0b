"""Eq. 7 in full: a Kalman filter over a face's pose and its velocity, in seconds.

The pose is two complex numbers, the centre and ln(axis), whose parts are log scale and roll. Each
has a filter of its own, with one variance for both parts. The update is eq. 9's maximum for a
Gaussian likelihood whose spread is the network's own `sigma`.
"""

import cmath
import math

from facepyramid.inference.runtime.settings import TrackingSettings

# A velocity lasts about this many seconds, so a hidden face coasts to a stop.
_PERSISTENCE = 1.0
# However long a face is hidden, it is expected within these eye distances, and this log scale.
_WIDEST_SHIFT, _WIDEST_TURN = 2.0, 0.3
_LEAST_SIGMA = 1e-3
# The process noise follows the innovations, between these multiples of the settings'. No single
# one counts as more than `_OUTLIER` times the expected.
_CALMEST, _WILDEST, _OUTLIER = 1.0, 30.0, 10.0


class _Kalman:
    """Constant velocity. The variances are in eye distances, whatever the unit of `value`."""

    __slots__ = (
        "_cross",
        "_jitter",
        "_push",
        "_rate_variance",
        "_widest",
        "rate",
        "value",
        "variance",
    )

    def __init__(
        self, value: complex, noise: float, diffusion: float, acceleration: float, widest: float
    ) -> None:
        self._jitter, self._push, self._widest = diffusion**2, acceleration**2, widest**2
        self.value, self.rate = value, 0j
        self.variance, self._cross, self._rate_variance = noise, 0.0, self._push * _PERSISTENCE / 2

    def predict(self, seconds: float, kept: float, agitation: float = 1.0) -> None:
        """`kept` is the share of the velocity that is left. `agitation` multiplies the noise."""
        travel = _PERSISTENCE * (1 - kept)
        pushed = agitation * self._push * _PERSISTENCE / 2 * (1 - kept * kept)
        variance = self.variance + agitation * self._jitter * seconds
        variance += travel * (2 * self._cross + travel * (self._rate_variance + pushed / 3))
        cross = kept * (self._cross + travel * self._rate_variance) + pushed * travel / 2
        if variance > self._widest:
            variance, cross = self._widest, cross * math.sqrt(self._widest / variance)
        self.value += self.rate * travel
        self.rate *= kept
        self.variance, self._cross = variance, cross
        self._rate_variance = kept * kept * self._rate_variance + pushed

    def surprise(self, distance: float, noise: float) -> float:
        """-ln of an innovation's density, up to a constant. Its tails are Student's, with two
        degrees of freedom: heads and cameras jerk far more often than a Gaussian allows."""
        spread = self.variance + noise
        return math.log(spread * (1 + distance * distance / (2 * spread)) ** 2)

    def update(self, innovation: complex, noise: float) -> None:
        spread = self.variance + noise
        gain, rate_gain = self.variance / spread, self._cross / spread
        self.value += gain * innovation
        self.rate += rate_gain * innovation
        self._rate_variance -= rate_gain * self._cross
        self.variance, self._cross = (1 - gain) * self.variance, (1 - gain) * self._cross


class MotionFilter:
    """A measurement's `sigma` is in eye distances; None stands for an exact one."""

    __slots__ = ("_adaptation", "_agitation", "_position", "_shape", "axis", "centre")

    def __init__(
        self, centre: complex, axis: complex, sigma: float | None, settings: TrackingSettings
    ) -> None:
        noise, share = _variance(sigma), settings.turning
        jitter, push = settings.diffusion, settings.acceleration
        self._position = _Kalman(centre, noise, jitter, push, _WIDEST_SHIFT)
        self._shape = _Kalman(cmath.log(axis), noise, share * jitter, share * push, _WIDEST_TURN)
        self.centre, self.axis = centre, axis
        self._adaptation, self._agitation = settings.adaptation, 1.0

    @property
    def sigma(self) -> float:
        """Of the position."""
        return math.sqrt(self._position.variance)

    def predict(self, seconds: float, camera_shift: complex = 0j) -> None:
        kept = math.exp(-seconds / _PERSISTENCE)
        self._position.value += camera_shift
        self._position.predict(seconds, kept, self._agitation)
        self._shape.predict(seconds, kept)
        self.centre, self.axis = self._position.value, cmath.exp(self._shape.value)

    def surprise(self, centre: complex, axis: complex, sigma: float | None) -> float:
        """-ln p(pose | the frames so far), up to a constant."""
        noise, shift = _variance(sigma), abs((centre - self.centre) / self.axis)
        turn = abs(cmath.log(axis / self.axis))
        return self._position.surprise(shift, noise) + self._shape.surprise(turn, noise)

    def update(self, centre: complex, axis: complex, sigma: float | None) -> None:
        noise, shift = _variance(sigma), centre - self.centre
        ratio = abs(shift / self.axis) ** 2 / (2 * (self._position.variance + noise))
        agitation = self._agitation * (1 + self._adaptation * (min(ratio, _OUTLIER) - 1))
        self._agitation = min(max(agitation, _CALMEST), _WILDEST)
        self._position.update(shift, noise)
        self._shape.update(cmath.log(axis / self.axis), noise)
        self.centre, self.axis = self._position.value, cmath.exp(self._shape.value)

    def coast(self) -> None:
        """In place of an update. A hidden face may walk on, but is unlikely to go on growing."""
        self._shape.rate = 0j


def _variance(sigma: float | None) -> float:
    return _LEAST_SIGMA**2 + (sigma or 0.0) ** 2
