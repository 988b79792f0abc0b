"""Follow the faces in a video, a folder of frames, a camera or a stream.

examples:
  facepyramid track clip.mp4 -o marked.mp4
  facepyramid track clip.mp4 --whole-sequence --mot tracks.txt
  facepyramid track frames/ --fps 25 --csv faces.csv
  facepyramid track 0 --show
  facepyramid track rtsp://camera.local/main --json -
"""

import argparse
import errno
import itertools
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from facepyramid.cli import common, outputs, signals
from facepyramid.cli.stills import Stills
from facepyramid.errors import InputError
from facepyramid.inference.tracker import Frame, Tracker, track, tracked
from facepyramid.media.images.pictures import is_picture_name
from facepyramid.media.output.overlay import annotated, draw
from facepyramid.media.output.results import Finding
from facepyramid.media.video.damage import until_damage
from facepyramid.media.video.opening import is_address
from facepyramid.media.video.sources import DEFAULT_RATE, Source, SourceFrame, open_source

_Screen = Callable[[Frame, SourceFrame], None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a file, a folder, a camera's number or a stream's address")
    parser.add_argument("-o", "--output", type=Path, help="draw the faces into this video")
    parser.add_argument("--show", action="store_true", help="draw the faces in a window")
    outputs.add_arguments(parser, outputs.FORMATS)
    parser.add_argument(
        "--best-crops", type=Path, metavar="FOLDER", help="save each id's best view, aligned"
    )
    parser.add_argument(
        "--fps", type=float, default=DEFAULT_RATE, help="of a folder's frames (default: 30)"
    )
    parser.add_argument(
        "--whole-sequence",
        action="store_true",
        help="judge each track on all its frames, and follow it back to where it appeared; "
        "results come only after the whole file has been read",
    )
    common.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    name, results = arguments.source, outputs.Outputs(arguments)
    if name.isdecimal() and not Path(name).exists():
        name = int(name)
    is_folder = isinstance(name, str) and not is_address(name) and Path(name).is_dir()
    stills, video = Stills(arguments, is_folder), [arguments.output] if arguments.output else []
    arguments.guard.check([*video, *results.files.values(), *stills.existing()], _inputs(name))
    with ExitStack() as stack:
        needs_pixels = bool(video or arguments.show or stills or arguments.coco)
        source, frames = _frames(name, arguments, needs_pixels)
        first = next(stack.enter_context(closing(frames)))  # With no frame at all, write nothing.
        stop = threading.Event()
        if source.is_live:  # Being told to stop is how it ends, so that completes the outputs.
            stack.enter_context(signals.ending_with(stop.set))
        stack.enter_context(stills.opened(at_once=source.is_live))
        add = stack.enter_context(results.opened())
        screens = _screens(stack, name, source, stop, arguments)
        every = until_damage(itertools.chain([first], frames), damage := list[InputError]())
        for frame, shown in common.with_progress(every, "frame", source.count, results.scroll):
            for screen in screens:
                screen(frame, shown)
            finding = stills.saved(frame, shown)
            if source.is_live:
                _add_live(add, finding, stop)
            else:
                add(finding)
            if stop.is_set():
                break
        if stop.is_set() and not source.is_live:
            raise KeyboardInterrupt  # What was written is not the whole file's.
    if harm := damage[0] if damage else source.damage.error():
        common.report(harm)
    return int(bool(damage))


def _add_live(add: Callable[[Finding], None], finding: Finding, stop: threading.Event) -> None:
    """A recording is worth keeping when the terminal or the pipe has gone."""
    try:
        add(finding)
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO, errno.EINVAL):  # The last is Windows'.
            raise
        signals.discard_stdout()
        stop.set()


def _inputs(name: str | int) -> list[Path]:
    if isinstance(name, int) or is_address(name):
        return []
    path = Path(name)
    return list(filter(is_picture_name, path.iterdir())) if path.is_dir() else [path]


def _screens(
    stack: ExitStack,
    name: str | int,
    source: Source,
    stop: threading.Event,
    arguments: argparse.Namespace,
) -> list[_Screen]:
    """What shows each frame with its faces drawn."""
    screens: list[_Screen] = []
    if arguments.show:
        from facepyramid.media.output.preview import Preview

        window = stack.enter_context(closing(Preview(stop.set, not source.is_live)))
        screens.append(lambda f, shown: window.show(annotated(shown.rgb(), f.faces), f.time))
    if path := arguments.output:
        from facepyramid.media.video.writing import QUICK, write_video

        is_file = isinstance(name, str) and not is_address(name) and Path(name).is_file()
        file, writing = Path(str(name)) if is_file else None, arguments.guard.writing
        video = stack.enter_context(write_video(path, file, arguments.fps, QUICK, writing))
        screens.append(lambda f, shown: video.write(draw(shown.canvas(), f.faces), f.time))
    return screens


def _frames(
    name: str | int, arguments: argparse.Namespace, needs_pixels: bool
) -> tuple[Source, Generator[tuple[Frame, SourceFrame], None, None]]:
    """The source, and each frame's results beside the frame itself."""
    options = common.options_of(arguments)
    if not arguments.whole_sequence:
        tracker, source = Tracker(**options), open_source(name, arguments.fps)
        return source, ((tracked(tracker, frame), frame) for frame in source.frames)
    judged = track(name, whole_sequence=True, fps=arguments.fps, **options)
    source = open_source(name, arguments.fps)
    if not needs_pixels:  # No need to decode again.
        source = replace(source, frames=itertools.repeat(next(source.frames)))
    return source, (pair for pair in zip(judged, source.frames, strict=False))
