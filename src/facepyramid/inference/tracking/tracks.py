"""One followed face: what is expected of it next, and how far it is believed."""

import math

from facepyramid.inference.detection.detections import Detection, log_odds, probability
from facepyramid.inference.runtime.settings import TrackingSettings
from facepyramid.inference.tracking.appearance import Appearance, Look
from facepyramid.inference.tracking.motion import MotionFilter
from facepyramid.media.images.sampling import Picture

# Frames are not independent witnesses: none says more than this logit, and those that come sooner
# than this many seconds apart share one say.
_CAP, _INDEPENDENT = 6.0, 1 / 30
# The evidence that outweighs the odds against a track starting at all, eq. 6's Pr(φ(0)).
START_COST = 15.0
# Under this correlation a template has lost its head. The error of a match, in eye distances.
_LEAST_MATCH, _MATCH_SIGMA = 0.7, 0.1
# A track that was seen for a moment is carried for a moment: seconds for each unit of evidence.
_EARNED = 0.015
_STANDING = 0.08  # eye distances
_EYE_CHANGE = 0.15  # Eyes are read again when one pixel differs by this share of the contrast.
_NOISE_SHARES, _LEAST_GAIN = (1, 1, 2, 2, 2), 0.2


class Track:
    """Park's step 5 multiplies a face's probabilities over all its frames, and holds the product
    against thⁿ. `total` is the logarithm of their ratio. `score` is the same sum with a fading
    memory, so that a face that was seen for an hour is still dropped when it leaves.

    Attributes:
        face: what to report in this frame, with the track's confidence; None while it is hidden.
        cut_at: the time of a cut since which it has not been seen.
    """

    def __init__(
        self, id: int, found: Detection, frame: Picture, time: float, settings: TrackingSettings
    ) -> None:
        self.id, self._settings, self._weight = id, settings, 1.0
        self.motion = MotionFilter(found.centre, found.axis, found.sigma, settings)
        self.appearance = Appearance(Look.at(frame, found.centre, found.axis), time, settings)
        self.score, self.total = found.logit, self._evidence(found.logit, 0.0)
        self.measured, self.predicted = found, False
        self.face: Detection | None = found
        self.time = self.seen_at = self.shown_at = self.tried_at = time
        self.cut_at: float | None = None
        self.was_seen = False  # in the frame before
        self._last_face: Detection | None = None
        self._template: Look | None = None
        self._still_look: Look | None = None  # in this frame, if it is as when it was last read
        self._refined: tuple[Detection, Look] | None = None

    def predict(self, time: float, camera_shift: complex = 0j) -> None:
        """Begin the next frame."""
        if self.face:
            self.shown_at = self.time
        seconds, self.was_seen, self.time = time - self.time, self.seen_at == self.time, time
        self._last_face, self.face, self._still_look = self.face, None, None
        if not self._last_face:
            self.motion.coast()
        self.motion.predict(seconds, camera_shift)
        self._weight = seconds / _INDEPENDENT if seconds < _INDEPENDENT else 1.0
        self.score = min(self.score, _CAP) * math.exp(-seconds / self._settings.memory)

    @property
    def was_shown(self) -> bool:
        """In the frame before."""
        return self._last_face is not None

    @property
    def expected(self) -> Detection:
        return Detection(0, self.motion.centre, self.motion.axis, self.score, self.motion.sigma)

    def unchanged_in(self, frame: Picture) -> bool:
        """Whether the face looks as it did when it was last read, so that the reading stands."""
        last, least = self.appearance.last, 1 - self._settings.unchanged**2 / 2
        stands = abs((self.motion.centre - last.centre) / last.axis) < _STANDING
        if self.was_seen and stands and least < 1:
            look = Look.at(frame, last.centre, last.axis)
            self._still_look = look if last.correlation(look) > least else None
        return self._still_look is not None

    def refined_already(self) -> Detection | None:
        """The last refined face, if not even its eyes have changed since."""
        if not (self.face and self._still_look and self._refined):
            return None
        face, look = self._refined
        if look.eye_change(self._still_look) > _EYE_CHANGE:
            return None
        return face._replace(logit=self.face.logit)

    def surprise(self, found: Detection) -> float:
        return self.motion.surprise(found.centre, found.axis, found.sigma)

    def score_with(self, found: Detection, surprise: float) -> float:
        return self.score + self._evidence(found.logit, surprise)

    def _evidence(self, logit: float, surprise: float) -> float:
        """One frame's factor of eq. 8 over th, as a logarithm. The prior can only count against."""
        log_factor = (logit if logit < _CAP else _CAP) - (surprise if surprise > 0 else 0.0)
        return self._weight * (log_factor - self._settings.log_threshold)

    def resembles(self, look: Look) -> bool:
        return self.appearance.resembles(look, self.time, self.cut_at is not None)

    def see(self, found: Detection, surprise: float, look: Look) -> None:
        evidence = self._evidence(found.logit, surprise)
        self.score, self.total = self.score + evidence, self.total + evidence
        self.motion.update(found.centre, found.axis, found.sigma)
        if found is not self.measured:
            self._still_look = self._refined = None
        self.appearance.add(look, self.time)
        self.measured, self.seen_at, self.cut_at, self._template = found, self.time, None, None
        # A reading that speaks against the face leaves only the earlier frames to speak for it.
        self.predicted = found.logit < self._settings.log_threshold
        self.face = found.moved_to(self.motion.centre, self.motion.axis, self.score)

    def match_template(self, frame: Picture) -> Detection | None:
        """Where the head went that was shown in the last frame. Its confidence is that the track is
        real, and that the template is still on its face: after so long unseen, and after renewals
        that may have passed it on to whatever covers that face."""
        last, lasting = self._last_face, min(self._settings.template_seconds, _EARNED * self.total)
        if not (last and lasting > 0 and self.cut_at is None):
            return None
        template = self._template or self.appearance.last
        match, self._template = template.found_in(frame, self.motion.centre)
        if match < _LEAST_MATCH:
            return None
        fading = math.exp((self.seen_at - self.time) / lasting)
        likeness = max(self._template.correlation(self.appearance.last), 0)
        confidence = probability(self.total - START_COST) * fading * likeness
        return last.moved_to(self._template.centre, last.axis, min(log_odds(confidence), _CAP))

    def carry(self, matched: Detection) -> None:
        """Take what `match_template` gave. Its eyes have not been seen."""
        self.motion.update(matched.centre, matched.axis, _MATCH_SIGMA)
        self.face, self.predicted = matched._replace(openness=None), True

    def take_refined(self, face: Detection) -> None:
        self._refined = face, self._still_look or self.appearance.last
        self.steady(face)

    def steady(self, face: Detection) -> None:
        """Report `face`. A landmark is averaged while it stands still, and followed at
        once when it moves."""
        if self._last_face and (noise := self._settings.eye_noise * abs(face.axis)):
            points = []
            for last, now, share in zip(
                self._last_face.points, face.points, _NOISE_SHARES, strict=True
            ):
                moved = (abs(now - last) / (noise * share)) ** 2
                points.append(last + (now - last) * (moved + _LEAST_GAIN) / (moved + 1))
            face = Detection(*face[:5], points, *face[6:])
        self.face = face
