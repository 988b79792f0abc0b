"""The face list of Park's section 2.6, which every model's tracker keeps."""

import math
from collections.abc import Callable, Sequence

from facepyramid.errors import InputError
from facepyramid.inference.detection.detections import Detection
from facepyramid.inference.runtime.settings import DetectionSettings, TrackingSettings
from facepyramid.inference.tracking.association import Association
from facepyramid.inference.tracking.selection import Selection
from facepyramid.inference.tracking.shots import Change, Shots
from facepyramid.inference.tracking.stream import Stream
from facepyramid.inference.tracking.tracks import Track
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import is_inside

# Seconds between two frames that come with no time, or from a coarse clock with the same one;
# and the least between any two.
_ASSUMED_FRAME_TIME, _LEAST_FRAME_TIME = 1 / 30, 1e-3
# A hidden face keeps its id for these seconds, and for these after a cut: a flash or a hand over
# the lens looks like one, so the old shot may yet come back.
_HIDDEN_SECONDS, _INTERRUPTION_SECONDS = 2.0, 0.5
# Between two tries for a hidden face lies this share of the time for which it has been hidden.
_BACK_OFF = 0.12


class FaceList:
    """
    Args:
        new_stream: gives the model's `Stream` for a new shot.
        least_logit: of a face that is reported.

    Attributes:
        size, time, cut: of the last frame.
    """

    def __init__(
        self,
        new_stream: Callable[[], Stream],
        detection: DetectionSettings,
        settings: TrackingSettings,
        least_logit: float,
        max_faces: int | None = None,
    ) -> None:
        self.new_stream, self.settings, self._least_logit = new_stream, settings, least_logit
        self.association = Association(detection, settings, least_logit)
        self._stream, self._shots, self._selection = new_stream(), Shots(), Selection(max_faces)
        self._tracks: list[Track] = []
        self._next_id, self._stamp = 0, -_ASSUMED_FRAME_TIME
        self.size, self.time, self.cut = (0, 0), -_ASSUMED_FRAME_TIME, False

    def update(self, frame: Picture, time: float | None) -> list[Track]:
        """The tracks to report in the next frame, oldest first."""
        self._advance(frame, self._stamp + _ASSUMED_FRAME_TIME if time is None else time)
        tried = list(filter(self._is_due, self._tracks)) if self._stream.follows else []
        strangers = self.association.follow(self._stream, frame, tried)
        lost = [track.expected for track in tried if not track.face]
        found = self._stream.search(frame, self.time, self._shown(), lost)
        if found or strangers:
            hidden = [track for track in self._tracks if not track.face]
            self._start_tracks(frame, self.association.resume(frame, hidden, found) + strangers)
        if lost:
            self._carry(frame, [track for track in tried if not track.face])

        shown = {track.id: track for track in self._tracks if track.face}
        sizes = {id: abs(track.motion.axis) for id, track in shown.items()}
        reported = [shown[id] for id in self._selection.choose(sizes, self.time, self.cut)]
        refine(self._stream, frame, [track for track in reported if track.seen_at == self.time])
        return reported

    def _advance(self, frame: Picture, time: float) -> None:
        if not math.isfinite(time):
            raise InputError(f"time must be a number of seconds, not {time}")
        size = frame.width, frame.height
        if size != self.size or time < self._stamp:  # The old poses say nothing about this frame.
            self._stamp = time
            self._tracks, self._shots = [], Shots()
            self._shots.update(frame, time)
            change = Change(cut=self.size != (0, 0))
        else:
            step = _LEAST_FRAME_TIME if time > self._stamp else _ASSUMED_FRAME_TIME
            self._stamp, time = time, max(time, self.time + step)
            change = self._shots.update(frame, time)
        self.size, self.time, self.cut = size, time, change.cut
        if change.cut:
            self._stream = self.new_stream()
            for track in self._tracks:
                track.cut_at = time if track.cut_at is None else track.cut_at
        # In a dissolve, a track's appearance has turned into the next person's by degrees.
        self._tracks = [] if change.dissolve else list(filter(self._is_alive, self._tracks))
        for track in self._tracks:
            track.predict(time, change.shift)

    def _is_alive(self, track: Track) -> bool:
        if track.cut_at is not None and self.time - track.cut_at > _INTERRUPTION_SECONDS:
            return False
        return track.face is not None or self.time - track.shown_at <= _HIDDEN_SECONDS

    def _is_due(self, track: Track) -> bool:
        waited, hidden = self.time - track.tried_at, self.time - track.shown_at
        if not track.was_shown and waited < _BACK_OFF * hidden:
            return False
        track.tried_at = self.time
        return track.was_shown or is_inside(track.motion.centre, self.size)

    def _shown(self) -> list[Detection]:
        return [track.face for track in self._tracks if track.face]

    def _start_tracks(self, frame: Picture, found: list[Detection]) -> None:
        """A video gives each false face many chances, so starting a track asks for more."""
        least = self._least_logit + self.settings.birth_logit
        sure = [each for each in found if each.logit >= least and is_inside(each.centre, self.size)]
        for each, is_free in zip(sure, self.association.are_free(sure, self._shown()), strict=True):
            if is_free:
                self._tracks.append(Track(self._next_id, each, frame, self.time, self.settings))
                self._next_id += 1

    def _carry(self, frame: Picture, lost: Sequence[Track]) -> None:
        """Follow by its template each head that is too turned, covered or blurred to be seen."""
        matches = {
            track: face
            for track in lost
            if (face := track.match_template(frame))
            and face.logit >= self._least_logit
            and is_inside(face.centre, self.size)
        }
        free = self.association.are_free(list(matches.values()), self._shown())
        for (track, face), is_free in zip(matches.items(), free, strict=True):
            if is_free:
                track.carry(face)


def refine(stream: Stream, frame: Picture, seen: Sequence[Track]) -> None:
    stale = {}
    for track in seen:
        if face := track.refined_already():
            track.steady(face)
        elif track.face:
            stale[track] = track.face
    if stale:
        for track, face in zip(stale, stream.refine(frame, list(stale.values())), strict=True):
            track.take_refined(face)
