"""The face list of Park's section 2.6, which every model's tracker keeps."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facepyramid.errors import InputError
from facepyramid.inference.alignment import Estimate
from facepyramid.inference.cuts import THUMBNAIL, is_cut
from facepyramid.inference.finders import Finder
from facepyramid.inference.places import Places
from facepyramid.inference.tracks import Track
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.pose import Pose

Seen = dict[Track, Estimate]

_DEFAULT_REACH_DIVISOR = 64
_ASSUMED_FRAME_TIME = 1 / 30
# The whole frame is searched after this many frames or seconds, whichever comes first.
_SEARCH_FRAMES, _SEARCH_SECONDS = 10, 1.0
# A hidden face keeps its id this many seconds, and is searched for nearby every few frames.
_HIDDEN_SECONDS, _NEARBY_FRAMES = 2.0, 3
# In eye distances: how far from its expected pose a hidden face may turn up, and how far FPGA
# may move a face in one frame before it is taken to have slid onto something else.
_RETURN_DISTANCE, _FOLLOW_DISTANCE = 4.0, 1.5
_INTERRUPTION_SECONDS = 0.5


class _Scene(NamedTuple):
    thumbnail: Pixels
    tracks: list[Track]
    time: float


class FaceList:
    def __init__(self, finder: Finder) -> None:
        self._finder = finder
        self._tracks: list[Track] = []
        self._next_id = 0
        self.size = (0, 0)
        self.time = self._searched_at = -_ASSUMED_FRAME_TIME
        self._frames_to_search = 0
        self._thumbnail: Pixels = np.empty((0, 0), np.uint8)
        self._interrupted: _Scene | None = None

    def update(self, picture: Picture, time: float | None) -> Seen:
        """The tracks that the next frame shows."""
        self._advance(picture, self.time + _ASSUMED_FRAME_TIME if time is None else time)
        picture = self._finder.prepared(picture, self._thumbnail)
        seen: Seen = {}
        if self._finder.follows:
            seen = follow(self._finder, picture, self._tracks, self.time)
            self._recover(picture, seen)
        self._frames_to_search -= 1
        if self._frames_to_search <= 0 or self.time - self._searched_at >= _SEARCH_SECONDS:
            self._search(picture, seen)

        self._finder.refine_eyes(picture, list(seen.values()))
        if len(seen) < len(self._tracks):
            self._carry(picture, seen)
        for track in self._tracks:
            if track in seen:
                track.steady(seen[track].points)
            else:
                track.miss()
        self._tracks = [t for t in self._tracks if self.time - t.seen_at <= _HIDDEN_SECONDS]
        return seen

    def _advance(self, picture: Picture, time: float) -> None:
        if not math.isfinite(time):
            raise InputError(f"time must be a number of seconds, not {time}")
        size = picture.width, picture.height
        thumbnail = picture.thumbnail(THUMBNAIL)
        if size != self.size or time < self.time:  # The old poses say nothing about this frame.
            self._start_scene([])
            self._interrupted = None
        elif is_cut(self._thumbnail, thumbnail):
            self._cut(thumbnail, time)
        self.size, self.time, self._thumbnail = size, time, thumbnail

    def _cut(self, thumbnail: Pixels, time: float) -> None:
        """A flash or a hand over the lens looks like a cut, so the old scene may yet come back."""
        old = self._interrupted
        if old and time - old.time > _INTERRUPTION_SECONDS:
            old = None
        if old and not is_cut(old.thumbnail, thumbnail):
            self._interrupted = None
            self._start_scene(old.tracks)
        else:
            self._interrupted = old or _Scene(self._thumbnail, self._tracks, self.time)
            self._start_scene([])

    def _start_scene(self, tracks: list[Track]) -> None:
        self._tracks, self._frames_to_search = tracks, 0
        self._finder.reset()

    def _recover(self, picture: Picture, seen: Seen) -> None:
        """Look about each face that FPGA did not find: it may have jumped out of the basin."""
        lost = [
            track.expectation().pose
            for track in self._tracks
            if track not in seen and track.hidden % _NEARBY_FRAMES == 0
        ]
        if lost:
            self._admit(self._finder.recover(picture, lost, [track.pose for track in seen]), seen)

    def _carry(self, picture: Picture, seen: Seen) -> None:
        places, accepts = Places(track.pose for track in seen), self._finder.accepts
        for track in self._tracks:
            estimate = None if track in seen else track.by_looks(picture, self.time)
            if not estimate or not accepts(track.evidence_with(estimate), estimate.pose, picture):
                continue
            if places.take(estimate.pose):
                track.carry(estimate)
                seen[track] = estimate

    def _search(self, picture: Picture, seen: Seen) -> None:
        """Steps 1 to 3 and 6: look everywhere for faces that are not in the list."""
        self._frames_to_search = _SEARCH_FRAMES if self._finder.follows else 1
        self._searched_at = self.time
        reach = self._finder.options.reach(max(self.size), _DEFAULT_REACH_DIVISOR)
        self._admit(self._finder.watch(picture, reach, [track.pose for track in seen]), seen)

    def _admit(self, found: list[Estimate], seen: Seen) -> None:
        """Give each found face to the nearest hidden track, or else to a new one."""
        pairs = [
            (track.surprise(estimate), n, track)
            for track in self._tracks
            if track not in seen
            for n, estimate in enumerate(found)
            if 0.6 < estimate.pose.scale / track.pose.scale < 1 / 0.6
        ]
        unclaimed = dict(enumerate(found))
        for surprise, n, track in sorted(pairs, key=lambda pair: pair[0]):
            if surprise < _RETURN_DISTANCE and n in unclaimed and track not in seen:
                seen[track] = unclaimed.pop(n)
                track.restart(seen[track], self.time)
        for estimate in unclaimed.values():
            self._tracks.append(Track(self._next_id, estimate, self.time))
            seen[self._tracks[-1]] = estimate
            self._next_id += 1


def follow(
    finder: Finder,
    picture: Picture,
    tracks: Sequence[Track],
    time: float,
    taken: Sequence[Pose] = (),
) -> Seen:
    """Steps 4 and 5: move each track onto its face, if it is there and not `taken`."""
    claims = []
    for track, estimate in zip(tracks, finder.follow(picture, tracks), strict=True):
        track.last_logit = estimate.logit
        if finder.accepts(track.evidence_with(estimate), estimate.pose, picture):
            claims.append((track.hidden > 0, track.surprise(estimate), track, estimate))
    # Where two tracks land on one face, it belongs to the one that expected it there.
    seen: Seen = {}
    places = Places(taken)
    for _, surprise, track, estimate in sorted(claims, key=lambda claim: claim[:2]):
        if surprise < _FOLLOW_DISTANCE and places.take(estimate.pose):
            track.see(estimate, surprise, time)
            seen[track] = estimate
    return seen
