"""A video file's frames by number, forwards or backwards, in bounded memory."""

import bisect
import itertools
from array import array
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Picture
from facepyramid.media.video.frames import VideoFrame
from facepyramid.media.video.opening import main_stream, open_video
from facepyramid.media.video.planes import picture_of
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.sources import SourceFrame, StillFrame

_HELD_BYTES, _HELD_FRAMES = 64_000_000, 250


class Reel:
    """Keeps its place in one file, so that asking for rising numbers decodes each frame once."""

    def __init__(self) -> None:
        self._path, self._last = "", 0
        self._frames: Iterator[VideoFrame] = iter(())

    def frame(self, path: str, number: int) -> VideoFrame:
        if path != self._path or number <= self._last:
            self._frames = read_video(path)
        self._path, self._last = path, number
        frame = next((each for each in self._frames if each.index >= number), None)
        if not frame or frame.index != number:
            self._path = ""
            raise InputError(f"{path}: has no frame {number}; frames count from 0")
        return frame


class Rewinder:
    """Holds a stretch of decoded frames that ends at the one asked for, and seeks for the next.
    A frame that was lost is stood in for by the one before it."""

    def __init__(self, path: Path) -> None:
        self._path, self._stamps, self._largest = path, array("q"), 1
        self._stamps_rise, self._numbers = True, array("q")
        self._held: dict[int, VideoFrame] = {}

    def note(self, frame: SourceFrame) -> None:
        """Call it with each frame of the first reading."""
        assert isinstance(frame, VideoFrame)
        stamp = frame.decoded.pts
        self._stamps_rise &= stamp is not None and (not self._stamps or stamp > self._stamps[-1])
        self._stamps.append(stamp or 0)
        self._numbers.append(frame.index)
        self._largest = max(self._largest, sum(each.buffer_size for each in frame.decoded.planes))
        self._like = frame

    def __len__(self) -> int:
        return self._numbers[-1] + 1 if self._numbers else 0

    def __getitem__(self, number: int) -> Picture:
        index = max(bisect.bisect(self._numbers, number) - 1, 0)
        if index not in self._held:
            first = max(index - min(_HELD_BYTES // self._largest, _HELD_FRAMES), 0)
            self._held = {}
            self._held = self._stretch(self._sought(first), first, index) or self._stretch(
                itertools.islice(read_video(self._path), first, None), first, index
            )
            if not self._held:
                raise InputError(f"{self._path}: changed while it was being read")
        return picture_of(self._held[index])

    def _stretch(
        self, frames: Iterator[VideoFrame], first: int, last: int
    ) -> dict[int, VideoFrame]:
        """Empty unless `frames` are those that the first reading saw."""
        held = {}
        for index, frame in zip(range(first, last + 1), frames, strict=False):
            if (frame.decoded.pts or 0) != self._stamps[index]:
                return {}
            held[index] = frame
        return held if last in held else {}

    def _sought(self, first: int) -> Iterator[VideoFrame]:
        """The frames from `first` on, if the file can seek."""
        import av

        if not first or not self._stamps_rise:
            return
        with open_video(self._path) as container:
            stream, wanted = main_stream(container), self._stamps[first]
            try:
                # Some frames early: containers index the order of decoding, not of display.
                container.seek(self._stamps[max(first - 16, 0)], stream=stream)
                for decoded in container.decode(stream):
                    if (decoded.pts or 0) >= wanted:
                        yield replace(self._like, decoded=decoded)
            except av.FFmpegError:
                return


class FolderRewinder:
    """As `Rewinder`, for frames that are files."""

    def __init__(self) -> None:
        self._frames: list[SourceFrame] = []

    def note(self, frame: SourceFrame) -> None:
        assert isinstance(frame, StillFrame)
        self._frames.append(replace(frame, picture=frame.path or frame.picture))

    def __len__(self) -> int:
        return self._frames[-1].index + 1 if self._frames else 0

    def __getitem__(self, number: int) -> Picture:
        index = max(bisect.bisect(self._frames, number, key=lambda frame: frame.index) - 1, 0)
        return picture_of(self._frames[index])


Rewinding = Rewinder | FolderRewinder
