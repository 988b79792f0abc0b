"""The pictures that `track` saves from a video: crops, each id's best view, and whole frames."""

import argparse
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from facepyramid.cli import outputs
from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.tracker import Frame
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.results import Coco, Finding
from facepyramid.media.output.series import Series
from facepyramid.media.video.sources import SourceFrame


class Stills:
    """`has_files` says that the source's frames are picture files already."""

    def __init__(self, arguments: argparse.Namespace, has_files: bool) -> None:
        self._cropper, frames = outputs.Cropper(arguments), None
        if arguments.coco and not has_files:
            coco = Path(arguments.coco)
            if arguments.coco == outputs.STDOUT or (coco.exists() and not coco.is_file()):
                raise InputError("--coco needs a file's name, to save the video's frames beside it")
            frames = Coco.frames_folder(coco)
        wanted = {
            "crop": (arguments.crops, r"\d+/\d{6,}\.png"),
            "best_crop": (arguments.best_crops, r"\d+\.png"),
            "frame": (frames, r"frame_\d{6,}\.jpg"),
        }
        self._series = {
            kind: Series(folder, names, arguments.guard)
            for kind, (folder, names) in wanted.items()
            if folder
        }
        self._writers: dict[str, Callable[[str, Pixels], Path]] = {}
        self._best: dict[int | None, tuple[tuple[bool, float], Path]] = {}

    def __bool__(self) -> bool:
        return bool(self._series)

    def existing(self) -> list[Path]:
        return [path for series in self._series.values() for path in series.existing()]

    @contextmanager
    def opened(self, at_once: bool) -> Iterator[None]:
        with ExitStack() as stack:
            for kind, series in self._series.items():
                self._writers[kind] = stack.enter_context(series.opened(at_once))
            yield

    def saved(self, frame: Frame, shown: SourceFrame) -> Finding:
        """The frame's results, which name the files."""
        pixels, picture = functools.cache(shown.rgb), getattr(shown, "path", None)
        if write := self._writers.get("frame"):
            picture = write(f"frame_{frame.index:06}.jpg", pixels())
        crops = {
            kind: [save(face, frame.index, pixels) for face in frame.faces]
            for kind, save in (("crop", self._crop), ("best_crop", self._best_crop))
            if kind in self._writers
        }
        about = {"index": frame.index, "time": round(frame.time, 6)}
        return Finding(about, frame.size, frame.faces, picture, crops)

    def _crop(self, face: Face, index: int, pixels: Callable[[], Pixels]) -> Path | None:
        if face.predicted:  # It would show what hides the face.
            return None
        return self._writers["crop"](f"{face.id}/{index:06}.png", self._cropper(pixels(), face))

    def _best_crop(self, face: Face, index: int, pixels: Callable[[], Pixels]) -> Path | None:
        worth = not face.predicted, face.confidence if face.quality is None else face.quality
        if face.id not in self._best or worth > self._best[face.id][0]:
            crop = self._cropper(pixels(), face)
            self._best[face.id] = worth, self._writers["best_crop"](f"{face.id}.png", crop)
        return self._best[face.id][1]
