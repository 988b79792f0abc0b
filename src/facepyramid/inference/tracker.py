"""Faces in video."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from facepyramid.face import Face
from facepyramid.inference.face_list import FaceList
from facepyramid.inference.finders import face_of, open_finder
from facepyramid.inference.options import Options
from facepyramid.media.images.pictures import PictureSource, read_grey
from facepyramid.media.video.sources import DEFAULT_RATE, SourceFrame, VideoSource, open_source


class Tracker:
    """Follows faces through the frames of one video. The keyword arguments are those of `Options`.

    FPGA follows each known face from frame to frame, and the pyramid looks for new ones every
    tenth frame. A hidden face is not reported, but gets its id back if it returns within 2 s.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self._finder = open_finder(self.options)
        self.reset()

    def reset(self) -> None:
        """Forget every face and start the ids from 0, for another video."""
        self._list = FaceList(self._finder)

    def update(self, frame: PictureSource, time: float | None = None) -> list[Face]:
        """The faces in the next frame, surest first. `time` is in seconds; without it, frames
        are taken to be 1/30 s apart."""
        seen = self._list.update(read_grey(frame, self.options.bgr), time)
        surest = sorted(seen, key=lambda track: -track.evidence)[: self.options.max_faces]
        return [face_of(t.points, t.evidence, self._list.size, t.id) for t in surest]


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    time: float  # seconds since the first frame
    faces: list[Face]
    size: tuple[int, int] = (0, 0)  # width and height


def track(
    source: VideoSource, *, whole_sequence: bool = False, fps: float = DEFAULT_RATE, **options: Any
) -> Iterator[Frame]:
    """The faces in each frame of a video file, a folder of pictures taken at `fps`, a camera (its
    number) or a stream (its address). The other keyword arguments are those of `Options`.

    A live source drops the frames that come while you are busy, so `index` may skip.

    With `whole_sequence`, each track is judged on all its frames and followed back to where its
    face appeared, so the first frame comes only after the whole file has been read.
    """
    if whole_sequence:
        from facepyramid.inference.whole_sequence import judged_frames

        return (Frame(*each) for each in judged_frames(source, fps, Options(**options)))
    tracker = Tracker(**options | {"bgr": False})  # A source says its own channel order.
    return (tracked(tracker, frame) for frame in open_source(source, fps).frames)


def tracked(tracker: Tracker, frame: SourceFrame) -> Frame:
    pixels = frame.grey()
    size = pixels.shape[1], pixels.shape[0]
    return Frame(frame.index, frame.time, tracker.update(pixels, frame.time), size)
