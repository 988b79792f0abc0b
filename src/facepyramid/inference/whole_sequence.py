"""The decision on a whole sequence: Park's eqs. 3 and 8, for any model.

The file is tracked forwards, each track is judged on all its frames, and those that stand are
followed backwards from wherever a search found them.
"""

import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.alignment import Estimate
from facepyramid.inference.face_list import FaceList, follow
from facepyramid.inference.finders import Finder, face_of, open_finder
from facepyramid.inference.options import Options
from facepyramid.inference.sightings import Sighting, Sightings
from facepyramid.inference.tracks import Track
from facepyramid.media.images.sampling import Picture
from facepyramid.media.video.reading import shown
from facepyramid.media.video.rewinding import FolderRewinder, Rewinder, Rewinding
from facepyramid.media.video.sources import SourceFrame, VideoSource, is_address, open_source

Judged = Iterator[tuple[int, float, list[Face], tuple[int, int]]]

# Eq. 8 in log odds. A frame adds its logit, up to a cap because frames are not independent, and
# its log prior, less ln th. A track stands if that outweighs the odds against one starting at all,
# eq. 6's Pr(φ(0)), or would over the few frames that a very short video has.
_LOGIT_CAP, _LOG_THRESHOLD, _START_COST, _SHORT_VIDEO = 6.0, 1.0, 12.0, 12


def judged_frames(source: VideoSource, fps: float, options: Options) -> Judged:
    """Each frame's index, time, faces and size. A source that cannot be used is refused at once."""
    path = Path(str(source))
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    if isinstance(source, int) or is_address(source) or is_special:
        raise InputError(
            f"{shown(source)}: a whole-sequence decision needs a file, not a live source"
        )
    rewinder = FolderRewinder() if path.is_dir() else Rewinder(path)
    return _judged(open_finder(options), open_source(source, fps).frames, rewinder)


def _judged(finder: Finder, frames: Iterator[SourceFrame], rewinder: Rewinding) -> Judged:
    with closing(Sightings()) as sightings:
        damage = None
        try:
            _track_forwards(finder, frames, rewinder, sightings)
        except InputError as error:  # The frames before it still count.
            damage = error
        sightings.keep_tracks(_START_COST * min(len(rewinder) / _SHORT_VIDEO, 1))
        _follow_backwards(finder, rewinder, sightings)
        ids: dict[int, int] = {}
        for index, time, size in sightings.frames():
            surest = sightings.in_frame(index)[: finder.options.max_faces]
            faces = [
                face_of(each.points, each.evidence, size, ids.setdefault(each.track, len(ids)))
                for each in surest
            ]
            yield index, time, faces, size
    if damage:
        raise damage


def _track_forwards(
    finder: Finder, frames: Iterator[SourceFrame], rewinder: Rewinding, sightings: Sightings
) -> None:
    face_list = FaceList(finder)
    for frame in frames:
        seen = face_list.update(Picture(frame.grey()), frame.time)
        rewinder.note(frame)
        sightings.add_frame(frame.index, frame.time, face_list.size)
        for track, estimate in seen.items():
            score = min(estimate.logit, _LOGIT_CAP) + track.log_prior - _LOG_THRESHOLD
            sightings.add(frame.index, _sighting(track), score)


def _follow_backwards(finder: Finder, rewinder: Rewinding, sightings: Sightings) -> None:
    tracks: list[Track] = []
    index = len(rewinder)
    while index := (index if tracks else sightings.last_appearance(until=index)):
        for each in sightings.appearances(index):
            estimate = Estimate(each.evidence, each.pose, list(each.points))
            tracks.append(Track(each.track, estimate, math.nan))
        size, index = sightings.size(index), index - 1
        picture, there = finder.prepared(Picture(rewinder[index])), sightings.in_frame(index)
        same_size = (picture.width, picture.height) == size
        tracks = [t for t in tracks if same_size and all(t.id != each.track for each in there)]
        seen = follow(finder, picture, tracks, math.nan, [each.pose for each in there])
        finder.refine_eyes(picture, list(seen.values()))
        for track, estimate in seen.items():
            track.steady(estimate.points)
            sightings.add(index, _sighting(track))
        tracks = list(seen)


def _sighting(track: Track) -> Sighting:
    return Sighting(track.id, track.evidence, track.pose, track.points)
