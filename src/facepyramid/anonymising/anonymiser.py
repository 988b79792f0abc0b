"""Faces erased from one picture or one video."""

from pathlib import Path
from typing import Any

import numpy as np

from facepyramid.anonymising.covers import Covers, with_margin
from facepyramid.anonymising.erasing import erase
from facepyramid.errors import InputError
from facepyramid.inference.detector import Detector
from facepyramid.inference.tracker import track
from facepyramid.media.images.canvas import Canvas
from facepyramid.media.images.pictures import (
    TRANSPARENT_SUFFIXES,
    PictureSource,
    read_pixels,
    read_profile,
    read_transparent,
    write_picture,
)
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.guard import Guard
from facepyramid.media.video.damage import until_damage
from facepyramid.media.video.opening import is_video_name
from facepyramid.media.video.sources import open_source

MARGIN = 0.2
# One missed face is a failure, so these favour recall. A track follows its face to any roll.
FOR_PICTURES = {"min_eye_distance": 6, "min_confidence": 0.3, "max_roll": 180}
FOR_VIDEO = FOR_PICTURES | {"min_eye_distance": 8, "max_roll": 45}


class Anonymiser:
    """The keyword arguments are those of `Options`. Threads may share one."""

    def __init__(self, margin: float, guard: Guard, **options: Any) -> None:
        if not 0 <= margin < float("inf"):
            raise InputError(f"margin must be a number of at least 0, not {margin!r}")
        if options.get("max_faces") is not None:
            raise InputError("max_faces would leave the other faces bare")
        self._margin, self._guard, self._options = margin, guard, options
        self._detector = Detector(**FOR_PICTURES | options)

    def covers(self, pixels: Pixels) -> np.ndarray:
        """(N, 4) left, top, right and bottom of what hides a picture's faces."""
        boxes = np.reshape([face.box for face in self._detector(pixels)], (-1, 4))
        return with_margin(boxes, self._margin)

    def erased(self, image: PictureSource) -> Pixels:
        pixels = read_pixels(image)
        return erase(Canvas([pixels.copy()]), self.covers(pixels)).planes[0]

    def write(self, source: Path, output: Path) -> None:
        """A damaged video is written as far as it can be read, and then refused."""
        (self._write_video if is_video_name(output) else self._write_picture)(source, output)

    def _write_picture(self, source: Path, output: Path) -> None:
        pixels = read_pixels(source)
        try:
            covers = self.covers(pixels)
        except (InputError, MemoryError) as error:
            raise InputError.about(source, error) from error
        rgba = read_transparent(source) if output.suffix.lower() in TRANSPARENT_SUFFIXES else None
        canvas = erase(Canvas([np.array(pixels if rgba is None else rgba)]), covers)
        write_picture(output, canvas.planes[0], self._guard.writing, read_profile(source))

    def _write_video(self, source: Path, output: Path) -> None:
        from facepyramid.media.video.writing import write_video  # here, since it imports PyAV

        damage: list[InputError] = []
        frames = track(source, whole_sequence=True, **FOR_VIDEO | self._options)
        covers = Covers(until_damage(frames, damage), self._margin)
        if covers.end >= 0:
            with write_video(output, source, writing=self._guard.writing) as video:
                for frame in until_damage(open_source(source).frames, damage):
                    if frame.time > covers.end:  # It was not searched.
                        break
                    video.write(erase(frame.canvas(), covers.at(frame.time)), frame.time)
        if damage:
            raise damage[0]
