"""Faces in video."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from facepyramid.errors import InputError, shown
from facepyramid.face import Face
from facepyramid.inference.detection.faces import face_of
from facepyramid.inference.methods import Method, open_method
from facepyramid.inference.options import Options
from facepyramid.inference.tracking.face_list import FaceList
from facepyramid.media.images.pictures import PictureSource, read_picture
from facepyramid.media.images.sampling import Picture, Pixels
from facepyramid.media.video.opening import is_address
from facepyramid.media.video.planes import picture_of
from facepyramid.media.video.replay import Replay
from facepyramid.media.video.rewinding import FolderRewinder, Rewinder
from facepyramid.media.video.sources import (
    DEFAULT_RATE,
    SourceFrame,
    VideoSource,
    open_source,
)


class Tracker:
    """Follows faces through the frames of one video. The keyword arguments are those of `Options`.

    FPGA follows each known face from frame to frame, while the pyramid sweeps the picture for new
    ones. A hidden face is not reported, but gets its id back if it returns within 2 s. Trackers
    share the loaded model, so many cost little more memory than one.
    """

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self._method = open_method(self.options)
        self.reset()

    def reset(self) -> None:
        """Forget every face and start the ids from 0, for another video."""
        self._list = _face_list(self._method, self.options.max_faces)

    @property
    def cut(self) -> bool:
        """Whether the last frame began a new shot."""
        return self._list.cut

    def update(self, frame: PictureSource, time: float | None = None) -> list[Face]:
        """The faces in the next frame, in the order of their ids. `time` is in seconds; without
        it, frames are taken to be 1/30 s apart."""
        return self._faces(read_picture(frame, bgr=self.options.bgr), time)

    def _faces(self, picture: Picture, time: float | None) -> list[Face]:
        tracks, oval = self._list.update(picture, time), self._method.settings.oval
        return [face_of(t.face, oval, self._list.size, t.id, t.predicted) for t in tracks if t.face]


@dataclass(frozen=True, slots=True)
class Frame:
    index: int
    time: float  # seconds since the first frame
    faces: list[Face]
    size: tuple[int, int] = (0, 0)  # width and height
    cut: bool = False  # whether a new shot begins here
    _image: Pixels | Callable[[], Pixels] | None = field(default=None, repr=False, compare=False)

    @property
    def image(self) -> Pixels:
        """(H, W, 3) upright RGB, made when it is first asked for."""
        if self._image is None:
            raise InputError(f"frame {self.index} was not read from a source, and has no image")
        if not callable(self._image):
            return self._image
        image = self._image()
        object.__setattr__(
            self, "_image", image if image.ndim == 3 else image[..., None].repeat(3, 2)
        )
        return self.image


def track(
    source: VideoSource, *, whole_sequence: bool = False, fps: float = DEFAULT_RATE, **options: Any
) -> Iterator[Frame]:
    """The faces in each frame of a video file, a folder of pictures taken at `fps`, a camera (its
    number) or a stream (its address). The other keyword arguments are those of `Options`.

    A live source drops the frames that come while you are busy, so `index` may skip.

    With `whole_sequence`, each track is judged on all its frames and followed back to where its
    face appeared, so the first frame comes only after the whole file has been read.
    """
    path = _stored_at(source)
    if whole_sequence:
        if not path:
            raise InputError(
                f"{shown(source)}: a whole-sequence decision needs a file, not a live source"
            )
        return _judged(open_method(Options(**options)), path, open_source(source, fps).frames)
    tracker, replay = Tracker(**options), Replay(path)
    return (tracked(tracker, frame, replay) for frame in open_source(source, fps).frames)


def tracked(tracker: Tracker, frame: SourceFrame, replay: Replay | None = None) -> Frame:
    """Without a `replay`, the result holds on to `frame`."""
    picture = picture_of(frame)
    faces = tracker._faces(picture, frame.time)
    if replay:
        replay.hold(frame)
    image = partial(replay.rgb, frame.index) if replay else frame.rgb
    return Frame(
        frame.index, frame.time, faces, (picture.width, picture.height), tracker.cut, image
    )


def _judged(method: Method, path: Path, frames: Iterator[SourceFrame]) -> Iterator[Frame]:
    from facepyramid.inference.tracking.whole_sequence import judged_frames

    rewinder = FolderRewinder() if path.is_dir() else Rewinder(path)
    judged = judged_frames(_face_list(method), frames, rewinder, method.options.max_faces)
    replay, oval = Replay(path), method.settings.oval
    for (index, time, size, cut), sightings in judged:
        faces = [face_of(each.face, oval, size, each.track, each.predicted) for each in sightings]
        yield Frame(index, time, faces, size, cut, partial(replay.rgb, index))


def _face_list(method: Method, max_faces: int | None = None) -> FaceList:
    tracking = method.model.tracking
    return FaceList(method.stream, method.settings, tracking, method.least_logit, max_faces)


def _stored_at(source: VideoSource) -> Path | None:
    """Where a source that can be read a second time is."""
    if isinstance(source, int) or is_address(source):
        return None
    path = Path(source)
    return None if path.exists() and not (path.is_file() or path.is_dir()) else path
