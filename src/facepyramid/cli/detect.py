"""Find the faces in pictures.

examples:
  facepyramid detect photo.jpg -o marked.jpg
  facepyramid detect holiday/ -o marked/ --json faces.jsonl
  facepyramid detect holiday/ --crops faces/ --csv faces.csv
"""

import argparse
import functools
import os
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from facepyramid.cli import common, outputs
from facepyramid.cli.parallel import cores, in_parallel
from facepyramid.errors import InputError
from facepyramid.inference.detector import Detector
from facepyramid.media.images.pictures import (
    WRITTEN_SUFFIXES,
    is_picture_name,
    read_pixels,
    write_picture,
)
from facepyramid.media.output.overlay import annotated
from facepyramid.media.output.results import Finding


class _Job(NamedTuple):
    picture: Path
    marked: Path | None
    crops: Path | None  # how their names begin


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a picture, or a folder to search"
    )
    parser.add_argument(
        "-o", "--output", help="draw the faces: into this file for one picture, else this folder"
    )
    outputs.add_arguments(parser, ("json", "csv", "coco"))
    parser.add_argument(
        "-j", "--jobs", type=int, metavar="N", help="pictures at a time (default: one a core)"
    )
    common.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    results, faults = outputs.Outputs(arguments), list[Exception]()
    own = [Path(folder).resolve() for folder in (arguments.output, arguments.crops) if folder]
    paths = [each for path in arguments.paths for each in _pictures_at(path, own, faults)]
    marked = _marked(paths, arguments.output) if arguments.output and paths else {}
    crops = _mirrored(paths, arguments.crops) if arguments.crops and paths else {}
    results.check(paths, marked.values())
    options = tuple(common.options_of(arguments).items())
    _detector.cache_clear()  # A model's folder may have changed since an earlier call.
    _detector(options)
    for fault in faults:
        common.report(fault)
    if not paths:
        return 1

    jobs = [_Job(path, marked.get(path), crops.get(path)) for path in paths]
    work = functools.partial(_work, options, arguments.crop_size)
    workers = arguments.jobs or (1 if arguments.device == "cuda" else cores() // arguments.threads)
    with results.opened() as add, closing(in_parallel(work, jobs, workers)) as findings:
        for finding in common.with_progress(findings, "picture", len(jobs), results.scroll):
            if isinstance(finding, InputError):
                common.report(finding)
                faults.append(InputError())
            else:
                add(finding)
    return int(bool(faults))


@functools.cache
def _detector(options: tuple[tuple[str, Any], ...]) -> Detector:
    """One for each process."""
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Damage is reported in one line instead.
    return Detector(**dict(options))


def _work(options: tuple[tuple[str, Any], ...], crop_size: int, job: _Job) -> Finding | InputError:
    try:
        grey = read_pixels(job.picture, colour=False)
        try:
            faces = _detector(options)(grey)
        except (InputError, MemoryError) as error:
            raise InputError.about(job.picture, error) from error
        pixels = read_pixels(job.picture) if job.marked or (job.crops and faces) else grey
    except InputError as error:
        return InputError(*error.args)  # without its traceback, which holds the pixels
    if job.marked:
        write_picture(job.marked, annotated(pixels, faces))
    for n, face in enumerate(faces if job.crops else ()):
        write_picture(Path(f"{job.crops}-{n}.png"), face.crop(pixels, crop_size))
    return Finding({"image": str(job.picture)}, (grey.shape[1], grey.shape[0]), faces)


def _pictures_at(path: Path, own: list[Path], faults: list[Exception]) -> list[Path]:
    """A folder's pictures at any depth, less those that an earlier run put in its `own` folders."""
    if not path.is_dir():
        return [path]
    if not (pictures := sorted(_walk(path, own, faults))):
        faults.append(InputError(f"{path}: the folder holds no pictures"))
    return pictures


def _walk(top: Path, own: list[Path], faults: list[Exception]) -> Iterator[Path]:
    for folder, inner, names in os.walk(top, onerror=faults.append):
        inner[:] = [name for name in inner if Path(folder, name).resolve() not in own]
        pictures = filter(is_picture_name, (Path(folder, name) for name in names))
        # A broken link is kept, to be reported. A pipe would never end.
        yield from (each for each in pictures if each.is_file() or not each.exists())


def _marked(paths: list[Path], output: str) -> dict[Path, Path]:
    target = Path(output)
    if target.suffix and not target.is_dir() and not output.endswith(("/", os.sep)):
        if len(paths) > 1:
            raise InputError(f"{output}: several pictures need a folder, such as {target.stem}/")
        outputs.check_picture_name(target)
        return {paths[0]: target}
    return {
        path: each if each.suffix.lower() in WRITTEN_SUFFIXES else Path(f"{each}.png")
        for path, each in _mirrored(paths, target).items()
    }


def _mirrored(paths: list[Path], target: Path) -> dict[Path, Path]:
    """The folders that tell the inputs apart are kept, so that equal names do not collide."""
    folders = {folder: folder.resolve() for folder in {path.parent for path in paths}}
    shared = os.path.commonpath(folders.values())
    return {path: target / folders[path.parent].relative_to(shared) / path.name for path in paths}
