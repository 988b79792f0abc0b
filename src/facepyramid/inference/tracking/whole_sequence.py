"""The decision on a whole sequence: Park's eqs. 3 and 8, for any model.

The file is tracked forwards, each track is judged on all its frames, and those that stand are
followed backwards from wherever a search found them.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from facepyramid.errors import InputError
from facepyramid.inference.tracking.face_list import FaceList, refine
from facepyramid.inference.tracking.selection import Selection
from facepyramid.inference.tracking.sightings import FrameRecord, Sighting, Sightings
from facepyramid.inference.tracking.tracks import START_COST, Track
from facepyramid.media.video.planes import picture_of
from facepyramid.media.video.rewinding import Rewinding
from facepyramid.media.video.sources import SourceFrame

# A video of fewer frames has had less time to bear a track out, and asks for less.
_SHORT_VIDEO = 12


def judged_frames(
    face_list: FaceList, frames: Iterable[SourceFrame], rewinder: Rewinding, max_faces: int | None
) -> Iterator[tuple[FrameRecord, list[Sighting]]]:
    """Each frame's faces, whose tracks are numbered afresh. `face_list` must report them all."""
    with closing(Sightings()) as sightings:
        damage = None
        try:
            _track_forwards(face_list, frames, rewinder, sightings)
        except InputError as error:  # The frames before it still count.
            damage = error
        sightings.keep_tracks(START_COST * min(len(rewinder) / _SHORT_VIDEO, 1))
        _follow_backwards(face_list, rewinder, sightings)
        ids: dict[int, int] = {}
        selection = Selection(max_faces)
        for n, frame in enumerate(sightings.frames()):
            shown = {ids.setdefault(s.track, len(ids)): s for s in sightings.in_frame(n)}
            sizes = {id: abs(each.face.axis) for id, each in shown.items()}
            chosen = selection.choose(sizes, frame.time, frame.cut)
            yield frame, [shown[id]._replace(track=id) for id in chosen]
    if damage:
        raise damage


def _track_forwards(
    face_list: FaceList, frames: Iterable[SourceFrame], rewinder: Rewinding, sightings: Sightings
) -> None:
    for n, frame in enumerate(frames):
        tracks = face_list.update(picture_of(frame), frame.time)
        rewinder.note(frame)
        sightings.add_frame(n, FrameRecord(frame.index, frame.time, face_list.size, face_list.cut))
        for track in tracks:
            sightings.add(n, track, forward=True)


def _follow_backwards(face_list: FaceList, rewinder: Rewinding, sightings: Sightings) -> None:
    """Time is negated, so that the tracks' own rules hold."""
    tracks: list[Track] = []
    stream, index = face_list.new_stream(), len(rewinder)
    while index := (index if tracks else sightings.last_arrival(until=index)):
        earlier, later = islice(sightings.frames(index - 1), 2)
        if arrivals := sightings.arrivals(index):
            picture = rewinder[later.number]
            tracks += [
                Track(each.track, each.face, picture, -later.time, face_list.settings)
                for each in arrivals
            ]
        index, there = index - 1, sightings.in_frame(index - 1)
        present = {each.track for each in there}
        tracks = [track for track in tracks if not later.cut and track.id not in present]
        if not tracks:
            continue
        picture = rewinder[earlier.number]
        for track in tracks:
            track.predict(-earlier.time)
        face_list.association.follow(stream, picture, tracks, [each.face for each in there])
        tracks = [track for track in tracks if track.face and not track.predicted]
        refine(stream, picture, tracks)
        for track in tracks:
            sightings.add(index, track, forward=False)
