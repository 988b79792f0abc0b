"""Find the faces in pictures.

examples:
  facepyramid detect photo.jpg -o marked.jpg
  facepyramid detect holiday/ -o marked/ --json faces.jsonl
"""

import argparse
import os
import warnings
from pathlib import Path

from facepyramid.cli import common
from facepyramid.errors import InputError
from facepyramid.inference.detector import Detector
from facepyramid.media.overlay import annotated
from facepyramid.media.pictures import WRITTEN_SUFFIXES, is_picture_name, read_pixels, write_picture


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a picture, or a folder to search"
    )
    parser.add_argument(
        "-o", "--output", help="draw the faces: into this file for one picture, else this folder"
    )
    common.add_shared_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    # Pillow warns of damage that is reported below in one line, and of sizes that cameras make.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    skipped = Path(arguments.output).resolve() if arguments.output else None
    paths = [picture for path in arguments.paths for picture in _pictures_at(path, skipped)]
    outputs = _outputs(paths, arguments.output) if arguments.output else {}
    common.check_outputs(paths, outputs.values(), arguments.json)
    detector, failed = Detector(**common.options_of(arguments)), False
    with common.open_results(arguments.json) as results:
        for path in common.with_progress(paths, "picture", arguments.json):
            try:
                pixels = read_pixels(path, colour=bool(outputs))
            except InputError as error:
                common.report(error)
                failed = True
                continue
            faces = detector(pixels)
            results.write({"image": str(path)}, faces)
            if outputs:
                write_picture(outputs[path], annotated(pixels, faces))
    return int(failed)


def _pictures_at(path: Path, output: Path | None) -> list[Path]:
    """A folder's pictures at any depth, less those that an earlier run drew into `output`."""
    if not path.is_dir():
        return [path]
    pictures = [
        each for each in sorted(path.rglob("*")) if is_picture_name(each) and each.is_file()
    ]
    if output and path.resolve() in output.parents:
        pictures = [each for each in pictures if output not in each.resolve().parents]
    if not pictures:
        raise InputError(f"{path}: the folder holds no pictures")
    return pictures


def _outputs(paths: list[Path], output: str) -> dict[Path, Path]:
    target = Path(output)
    if target.suffix and not target.is_dir() and not output.endswith(("/", os.sep)):
        if len(paths) > 1:
            raise InputError(f"{output}: several pictures need a folder, such as {target.stem}/")
        common.check_picture_name(target)
        return {paths[0]: target}
    # The folders that tell the inputs apart are kept, so that equal names do not collide.
    full = {path: path.parent.resolve() / path.name for path in paths}
    shared = os.path.commonpath([each.parent for each in full.values()])
    return {path: _writable(target / each.relative_to(shared)) for path, each in full.items()}


def _writable(path: Path) -> Path:
    return path if path.suffix.lower() in WRITTEN_SUFFIXES else Path(f"{path}.png")
