"""Faces in video: the face list of Park's section 2.6."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import Any

from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.alignment import Estimate
from facepyramid.inference.finder import Finder, probability
from facepyramid.inference.options import Options
from facepyramid.inference.places import Places
from facepyramid.inference.tracks import Track
from facepyramid.media.grey import GreyPicture
from facepyramid.media.pictures import PictureSource, read_grey
from facepyramid.media.video import VideoFrame, read_video

_DEFAULT_REACH_DIVISOR = 64
_ASSUMED_FRAME_TIME = 1 / 30
# The whole frame is searched after this many frames or seconds, whichever comes first.
_SEARCH_FRAMES, _SEARCH_SECONDS = 10, 1.0
# A hidden face keeps its id this many seconds, and is searched for nearby every few frames.
_HIDDEN_SECONDS, _NEARBY_FRAMES = 2.0, 3
# In eye distances: how far from its expected pose a hidden face may turn up, and how far FPGA
# may move a face in one frame before it is taken to have slid onto something else.
_RETURN_DISTANCE, _FOLLOW_DISTANCE = 4.0, 1.5


class Tracker:
    """Follows faces through the frames of one video. The keyword arguments are those of `Options`.

    FPGA follows each known face from frame to frame, and the pyramid looks for new ones every
    tenth frame. A hidden face is not reported, but gets its id back if it returns within 2 s.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self._finder = Finder(self.options)
        self.reset()

    def reset(self) -> None:
        """Forget every face and start the ids from 0, for another video."""
        self._tracks: list[Track] = []
        self._next_id = 0
        self._size = (0, 0)
        self._time = self._searched_at = -_ASSUMED_FRAME_TIME
        self._frames_to_search = 0

    def update(self, frame: PictureSource, time: float | None = None) -> list[Face]:
        """The faces in the next frame, surest first. `time` is in seconds; without it, frames
        are taken to be 1/30 s apart."""
        picture = read_grey(frame, self.options.bgr)
        self._advance(picture, self._time + _ASSUMED_FRAME_TIME if time is None else time)
        seen = self._follow(picture)
        self._recover(picture, seen)
        self._frames_to_search -= 1
        if self._frames_to_search <= 0 or self._time - self._searched_at >= _SEARCH_SECONDS:
            self._search(picture, seen)

        self._finder.aligner.refine_eyes(picture, list(seen.values()))
        for track in self._tracks:
            if track in seen:
                track.steady(seen[track].points)
            else:
                track.miss()
        self._tracks = [t for t in self._tracks if self._time - t.seen_at <= _HIDDEN_SECONDS]
        surest = sorted(seen, key=lambda track: -track.evidence)[: self.options.max_faces]
        return [Face(t.points, probability(t.evidence), self._size, t.id) for t in surest]

    def _advance(self, picture: GreyPicture, time: float) -> None:
        if not math.isfinite(time):
            raise InputError(f"time must be a number of seconds, not {time}")
        size = picture.width, picture.height
        if size != self._size or time < self._time:  # The old poses say nothing about this frame.
            self._tracks, self._frames_to_search = [], 0
        self._size, self._time = size, time

    def _follow(self, picture: GreyPicture) -> dict[Track, Estimate]:
        """Step 4: FPGA from where each face is expected."""
        priors = [track.expectation() for track in self._tracks]
        estimates = self._finder.aligner.align(picture, [prior.pose for prior in priors], priors)
        claims = [
            (track.hidden > 0, track.surprise(estimate), track, estimate)
            for track, estimate in zip(self._tracks, estimates, strict=True)
            if self._finder.accepts(track.evidence_with(estimate), estimate.pose, picture)
        ]
        # Where two tracks land on one face, it belongs to the one that expected it there.
        seen: dict[Track, Estimate] = {}
        places = Places()
        for _, surprise, track, estimate in sorted(claims, key=lambda claim: claim[:2]):
            if surprise < _FOLLOW_DISTANCE and places.take(estimate.pose):
                track.see(estimate, self._time)
                seen[track] = estimate
        return seen

    def _recover(self, picture: GreyPicture, seen: dict[Track, Estimate]) -> None:
        """Look about each face that FPGA did not find: it may have jumped out of the basin."""
        proposals = []
        for track in self._tracks:
            if track not in seen and track.hidden % _NEARBY_FRAMES == 0:
                proposals += self._finder.search.near(picture, track.expectation().pose)
        if proposals:
            known = [track.pose for track in seen]
            self._admit(self._finder.confirm(picture, proposals, known), seen)

    def _search(self, picture: GreyPicture, seen: dict[Track, Estimate]) -> None:
        """Steps 1 to 3 and 6: look everywhere for faces that are not in the list."""
        self._frames_to_search, self._searched_at = _SEARCH_FRAMES, self._time
        reach = self.options.reach(max(self._size), _DEFAULT_REACH_DIVISOR)
        self._admit(self._finder.find(picture, reach, [track.pose for track in seen]), seen)

    def _admit(self, found: list[Estimate], seen: dict[Track, Estimate]) -> None:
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
                track.restart(seen[track], self._time)
        for estimate in unclaimed.values():
            self._tracks.append(Track(self._next_id, estimate, self._time))
            seen[self._tracks[-1]] = estimate
            self._next_id += 1


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    time: float  # seconds since the first frame
    faces: list[Face]


def track(source: str | PathLike[str], **options: Any) -> Iterator[Frame]:
    """The faces in each frame of a video file. The keyword arguments are those of `Options`."""
    tracker = Tracker(**options)
    return (follow(tracker, frame) for frame in read_video(source))


def follow(tracker: Tracker, frame: VideoFrame) -> Frame:
    return Frame(frame.index, frame.time, tracker.update(frame.grey(), frame.time))
