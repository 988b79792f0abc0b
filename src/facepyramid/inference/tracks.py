"""One followed face: what is expected of it next, and how far it is believed."""

import math

from facepyramid.fpga.gauss_newton import Expectation
from facepyramid.inference.alignment import Estimate
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Pose

# The Markov prior's sigma for one frame, in eye distances.
_PRIOR_SIGMA = 0.3
# Park's step 5 multiplies a face's probabilities over all its frames. Here old evidence fades
# and is capped, so that a face that was seen for an hour is still dropped when it leaves.
_MEMORY, _MAX_EVIDENCE = 0.6, 6.0
_VELOCITY_GAIN, _COASTING = 0.25, 0.95
# A landmark that moves less than this many eye distances is mostly noise, and is averaged.
_NOISE = (0.012, 0.012, 0.025, 0.025, 0.025)
_LEAST_GAIN = 0.2
# A face that was sure for some frames is followed by its looks for a while, with these logits.
_SURE_LOGIT, _PROVEN_FRAMES = 5.0, 4
_NO_TRACE = -5.0  # Under this logit, what it follows is no part of a face.
_CARRIED_SECONDS, _CARRIED_LOGITS = 1.0, (0.6, 1.2)


class Track:
    def __init__(self, id: int, estimate: Estimate, time: float) -> None:
        self.id, self._sure_frames = id, 0
        self.restart(estimate, time)

    def restart(self, estimate: Estimate, time: float) -> None:
        """Take up a face that a search found."""
        self.pose, self.evidence = estimate.pose, estimate.logit
        self.looks, self.last_logit = estimate.looks, estimate.logit
        self.points: tuple[complex, ...] = ()
        self.velocity = 0j  # pixels a frame
        self.hidden = 0  # frames since it was last seen
        self.seen_at = time
        self.log_prior = 0.0  # of its last move (eq. 7), relative to standing as expected

    def expectation(self) -> Expectation:
        pose = Pose(self.pose.centre + self.velocity, self.pose.axis)
        return Expectation(pose, _PRIOR_SIGMA * math.sqrt(1 + self.hidden))

    def evidence_with(self, estimate: Estimate) -> float:
        """The log odds that the face is there, if this frame shows `estimate`."""
        return self._faded_evidence() + estimate.logit

    def _faded_evidence(self) -> float:
        return _MEMORY * min(self.evidence, _MAX_EVIDENCE)

    def surprise(self, estimate: Estimate) -> float:
        """How far `estimate` lies from the expected pose, in eye distances."""
        return math.hypot(*self.expectation().pose.offset_to(estimate.pose))

    def see(self, estimate: Estimate, surprise: float, time: float) -> None:
        self.log_prior = -(surprise**2) / (2 * _PRIOR_SIGMA**2 * (1 + self.hidden))
        self._move(estimate)
        self.hidden, self.seen_at = 0, time
        self._sure_frames += estimate.logit > _SURE_LOGIT

    def by_looks(self, frame: Picture, time: float) -> Estimate | None:
        """Where a face that FPGA has just lost went. Its odds fall while FPGA does not see it."""
        if self.last_logit < _NO_TRACE:
            return None
        left = 1 - (time - self.seen_at) / _CARRIED_SECONDS
        if not (self.looks and self.points and left > 0 and self._sure_frames >= _PROVEN_FRAMES):
            return None
        if not (looks := self.looks.found_in(frame, self.velocity)):
            return None
        motion = looks.pose.centre - self.looks.pose.centre
        pose = Pose(self.pose.centre + motion, self.pose.axis)
        logit = _CARRIED_LOGITS[0] + left * (_CARRIED_LOGITS[1] - _CARRIED_LOGITS[0])
        return Estimate(logit, pose, [point + motion for point in self.points], looks)

    def carry(self, estimate: Estimate) -> None:
        """Take what `by_looks` gave. The face still counts as hidden from FPGA."""
        self._move(estimate)
        self.hidden += 1

    def _move(self, estimate: Estimate) -> None:
        if self.points or not self.hidden:  # It was in the last frame too.
            motion = estimate.pose.centre - self.pose.centre
            self.velocity += _VELOCITY_GAIN * (motion - self.velocity)
        self.pose, self.evidence = estimate.pose, self.evidence_with(estimate)
        self.looks = estimate.looks

    def miss(self) -> None:
        """Coast, so that a face that passes behind another is looked for where it comes out."""
        self.pose = self.expectation().pose
        self.velocity *= _COASTING
        self.evidence = self._faded_evidence()
        self.hidden += 1
        self.points = ()

    def steady(self, points: list[complex]) -> None:
        """Average each landmark while it stands still, and follow it at once when it moves."""
        if not self.points:
            self.points = tuple(points)
            return
        scale, steadied = self.pose.scale, []
        for last, point, noise in zip(self.points, points, _NOISE, strict=True):
            moved = (abs(point - last) / (noise * scale)) ** 2
            steadied.append(last + (point - last) * (moved + _LEAST_GAIN) / (moved + 1))
        self.points = tuple(steadied)
