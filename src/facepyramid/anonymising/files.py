"""`blur`: which files are anonymised, and where they go."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, overload

from facepyramid.anonymising.anonymiser import MARGIN, Anonymiser
from facepyramid.errors import InputError
from facepyramid.media.batch import Batch, as_written_picture, mirrored, names_a_file
from facepyramid.media.images.pictures import (
    WRITTEN_SUFFIXES,
    PictureSource,
    is_picture_name,
)
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.guard import Guard
from facepyramid.media.video.opening import VIDEO_SUFFIXES, is_video_name


@overload
def blur(source: PictureSource, *, margin: float = ..., **options: Any) -> Pixels: ...


@overload
def blur(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    margin: float = ...,
    overwrite: bool = ...,
    **options: Any,
) -> None: ...


def blur(
    source: PictureSource,
    output: str | PathLike[str] | None = None,
    *,
    margin: float = MARGIN,
    overwrite: bool = False,
    **options: Any,
) -> Pixels | None:
    """Erase the faces in a picture, and return its pixels. With an `output`, write a picture file,
    a video file or a folder of both there instead; one that fails does not stop the others.

    `margin` is added on each side of a face, in parts of its size. `overwrite` also replaces files
    that facepyramid did not write. The other keyword arguments are those of `Options`, with
    defaults that favour recall.
    """
    is_path = isinstance(source, str | PathLike)
    is_array = not isinstance(source, str | PathLike | bytes) and hasattr(source, "shape")
    guard = Guard(overwrite)
    anonymiser = Anonymiser(margin, guard, **options | ({} if is_array else {"bgr": False}))
    if output is None:
        return anonymiser.erased(source)
    if not is_path:
        raise InputError("only a path takes an output; without one, blur returns the pixels")
    batch, outputs = planned([Path(str(source))], output, guard)
    for pair in outputs.items():
        try:
            anonymiser.write(*pair)
        except (InputError, OSError) as error:
            batch.faults.append(error.with_traceback(None))
    if batch.faults:
        others = len(batch.faults) - 1
        raise InputError(f"{batch.faults[0]}" + f" (and {others} more)" * bool(others))
    return None


def planned(
    paths: Iterable[Path], output: str | PathLike[str], guard: Guard
) -> tuple[Batch, dict[Path, Path]]:
    """The inputs, and each one's output. Refuses a plan that would lose a file."""
    batch = Batch(paths, [Path(output)], lambda path: is_video_name(path) or is_picture_name(path))
    batch.settle(lambda files: _outputs(files, output).values())
    outputs = _outputs(batch.files, output) if batch.files else {}
    guard.check(outputs.values(), batch.files)
    return batch, outputs


def _outputs(files: list[Path], output: str | PathLike[str]) -> dict[Path, Path]:
    target = Path(output)
    if not names_a_file(output):
        return {path: _writable(each) for path, each in mirrored(files, target).items()}
    if len(files) > 1:
        raise InputError(f"{output}: several inputs need a folder, such as {target.stem}/")
    if target.suffix.lower() not in (suffixes := (*WRITTEN_SUFFIXES, *VIDEO_SUFFIXES)):
        raise InputError(f"{output}: name a folder, or a file that ends in {', '.join(suffixes)}")
    return {files[0]: target}


def _writable(path: Path) -> Path:
    if is_picture_name(path):
        return as_written_picture(path)
    return path if path.suffix.lower() in VIDEO_SUFFIXES else Path(f"{path}.mp4")
