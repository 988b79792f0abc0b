"""Which face is which track's: steps 4 and 5 of Park's section 2.6."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import itemgetter

import numpy as np

from facepyramid.inference.detection.detections import Detection
from facepyramid.inference.detection.nms import are_covered, nms
from facepyramid.inference.runtime.settings import DetectionSettings, TrackingSettings
from facepyramid.inference.tracking.appearance import Look
from facepyramid.inference.tracking.stream import Stream
from facepyramid.inference.tracking.tracks import Track
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import is_inside


class Association:
    """A track takes a face that passes the gate, keeps its score at `least_logit` or more, looks
    like it, and is no other track's."""

    def __init__(
        self, detection: DetectionSettings, tracking: TrackingSettings, least_logit: float
    ) -> None:
        self._detection, self._gate, self._least_logit = detection, tracking.gate, least_logit
        self._max_overlap = tracking.max_overlap

    def follow(
        self,
        stream: Stream,
        frame: Picture,
        tracks: Sequence[Track],
        taken: Sequence[Detection] = (),
    ) -> list[Detection]:
        """Look for each track's face where it is expected. Returns the finds that none took."""
        pairs, moved = [], []
        for track in tracks:
            if track.unchanged_in(frame):
                pairs.append((track, track.measured, track.appearance.last))
            else:
                moved.append(track)
        expected = [track.expected for track in moved]
        found = stream.follow(frame, expected, [track.id for track in moved]) if moved else []
        self._assign(frame, [*pairs, *zip(moved, found, [None] * len(moved), strict=True)], taken)
        return [each for track, each in zip(moved, found, strict=True) if not track.face]

    def resume(
        self, frame: Picture, hidden: Sequence[Track], found: list[Detection]
    ) -> list[Detection]:
        """Give a search's finds to the tracks that expect them most. Returns the others."""
        self._assign(frame, ((track, each, None) for track in hidden for each in found), ())
        taken = {id(track.measured) for track in hidden}
        return [each for each in found if id(each) not in taken]

    def are_free(self, faces: Sequence[Detection], taken: Sequence[Detection]) -> list[bool]:
        """NMS in the order given, among those that no `taken` face covers."""
        if not faces or len(every := [*taken, *faces]) == 1:
            return [True] * len(faces)
        boxes = [each.box(self._detection.oval) for each in every]
        # Mostly no two share a column of the frame, which is quicker to see.
        columns = sorted(boxes)
        if all(one[2] <= other[0] for one, other in pairwise(columns)):
            return [True] * len(faces)
        others, own = np.split(np.array(boxes).T, [len(taken)], 1)
        free = ~are_covered(own, others, self._max_overlap) if taken else np.ones(len(faces), bool)
        if np.count_nonzero(free) > 1:
            free[free] = nms(own[:, free], np.zeros(free.sum()), self._max_overlap, nested=True)
        return free.tolist()

    def _assign(
        self,
        frame: Picture,
        pairs: Iterable[tuple[Track, Detection, Look | None]],
        taken: Sequence[Detection],
    ) -> None:
        """Greedily: first the tracks that were seen in the last frame, then the least surprised."""
        size, claims = (frame.width, frame.height), []
        for track, found, look in pairs:
            surprise = track.surprise(found)
            is_likely = surprise < self._gate and is_inside(found.centre, size)
            if is_likely and track.score_with(found, surprise) >= self._least_logit:
                claims.append((not track.was_seen, surprise, track, found, look))
        claims.sort(key=itemgetter(0, 1))
        matches, served = [], set()
        for _, surprise, track, found, look in claims:
            if id(track) not in served and id(found) not in served:
                look = look or Look.at(frame, found.centre, found.axis)
                if track.resembles(look):
                    matches.append((track, found, surprise, look))
                    served |= {id(track), id(found)}
        free = self.are_free([match[1] for match in matches], taken)
        for (track, found, surprise, look), is_free in zip(matches, free, strict=True):
            if is_free:
                track.see(found, surprise, look)
