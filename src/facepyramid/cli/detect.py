"""Find the faces in pictures.

examples:
  facepyramid detect photo.jpg -o marked.jpg
  facepyramid detect holiday/ -o marked/ --json faces.jsonl
  facepyramid detect holiday/ --crops faces/ --csv faces.csv
"""

import argparse
import functools
import os
import re
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from facepyramid.cli import common, outputs, parallel
from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.detector import Detector
from facepyramid.media.batch import Batch, as_written_picture, mirrored, names_a_file
from facepyramid.media.images.pictures import (
    check_picture_name,
    read_pixels,
    read_profile,
    write_picture,
)
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.guard import Guard
from facepyramid.media.output.overlay import annotated
from facepyramid.media.output.results import Finding

_CROP_NAME = re.compile(r"(.*)-\d+\.png", re.DOTALL)


class _Job(NamedTuple):
    picture: Path
    marked: Path | None
    crops: Path | None  # how their names begin
    earlier_crops: list[Path]


class _Settings(NamedTuple):
    options: tuple[tuple[str, Any], ...]
    cropper: outputs.Cropper
    guard: Guard


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a picture, or a folder to search"
    )
    parser.add_argument(
        "-o", "--output", help="draw the faces: into this file for one picture, else this folder"
    )
    outputs.add_arguments(parser, ("json", "csv", "coco"))
    parallel.add_arguments(parser)
    common.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    results, options = outputs.Outputs(arguments), tuple(common.options_of(arguments).items())
    settings = _Settings(options, outputs.Cropper(arguments), arguments.guard)
    batch = Batch(arguments.paths, map(Path, filter(None, (arguments.output, arguments.crops))))
    batch.settle(lambda paths: _outputs(_jobs(paths, arguments)))
    jobs = _jobs(batch.files, arguments) if batch.files else []
    settings.guard.check([*_outputs(jobs), *results.files.values()], batch.files)
    _detector.cache_clear()  # A model's folder may have changed since an earlier call.
    _detector(options)
    for fault in batch.faults:
        common.report(fault)
    if any(path.is_file() and path.stat().st_size for path in results.files.values()):
        for named in set(arguments.paths).intersection(batch.files):
            named.stat()  # A mistyped name must not cost the earlier results.

    work = functools.partial(_work, settings)
    with ExitStack() as stack:
        outcomes = parallel.in_parallel(work, jobs, parallel.workers(arguments))
        stack.enter_context(closing(outcomes))
        add, failed = None, bool(batch.faults)
        for finding, error in common.with_progress(outcomes, "picture", len(jobs), results.scroll):
            if error:
                common.report(error)
                failed = True
            if finding:  # Opened only now, so that with no picture at all nothing is replaced.
                add = add or stack.enter_context(results.opened())
                add(finding)
    return int(failed)


def _jobs(paths: list[Path], arguments: argparse.Namespace) -> list[_Job]:
    marked = _marked(paths, arguments.output) if arguments.output else {}
    crops = mirrored(paths, arguments.crops) if arguments.crops else {}
    earlier = defaultdict(list)
    for folder in filter(os.path.isdir, {start.parent for start in crops.values()}):
        for path in folder.iterdir():
            if name := _CROP_NAME.fullmatch(path.name):
                earlier[folder / name[1]].append(path)
    return [
        _Job(path, marked.get(path), start := crops.get(path), earlier.pop(start or path, []))
        for path in paths
    ]


def _marked(paths: list[Path], output: str) -> dict[Path, Path]:
    target = Path(output)
    if not names_a_file(output):
        return {path: as_written_picture(each) for path, each in mirrored(paths, target).items()}
    if len(paths) > 1:
        raise InputError(f"{output}: several pictures need a folder, such as {target.stem}/")
    check_picture_name(target)
    return {paths[0]: target}


def _outputs(jobs: list[_Job]) -> list[Path]:
    once = {job.picture: job for job in reversed(jobs)}.values()  # A picture may be named twice.
    return [path for job in once for path in (job.marked, *job.earlier_crops) if path][::-1]


@functools.cache
def _detector(options: tuple[tuple[str, Any], ...]) -> Detector:
    """One for each process."""
    common.quieten_pillow()
    return Detector(**dict(options))


def _work(settings: _Settings, job: _Job) -> tuple[Finding | None, Exception | None]:
    """Errors come without their tracebacks, which hold the pixels."""
    finding = None
    try:
        detector = _detector(settings.options)
        colour = detector.reads_colour  # Read as the detector would read it.
        seen = read_pixels(job.picture, colour)
        try:
            faces = detector(seen)
        except (InputError, MemoryError) as error:
            raise InputError.about(job.picture, error) from error
        crops: list[Path | None] = [None] * len(faces)
        about, size = {"image": str(job.picture)}, (seen.shape[1], seen.shape[0])
        finding = Finding(about, size, faces, job.picture, {"crop": crops} if job.crops else {})
        if job.marked or (job.crops and faces):
            _write(settings, job, seen if colour else read_pixels(job.picture), faces, crops)
        for stale in set(job.earlier_crops).difference(crops):
            settings.guard.remove(stale)
    except (InputError, OSError) as error:
        return finding, common.restated(error)
    return finding, None


def _write(
    settings: _Settings, job: _Job, pixels: Pixels, faces: list[Face], crops: list[Path | None]
) -> None:
    """Each crop's path goes into `crops` once it is written."""
    writing, profile = settings.guard.writing, read_profile(job.picture)
    for n, face in enumerate(faces if job.crops else ()):
        path = Path(f"{job.crops}-{n}.png")
        write_picture(path, settings.cropper(pixels, face), writing, profile)
        crops[n] = path
    if job.marked:
        write_picture(job.marked, annotated(pixels, faces), writing, profile)
