"""Follow the faces in a video, a folder of frames, a camera or a stream.

examples:
  facepyramid track clip.mp4 -o marked.mp4
  facepyramid track clip.mp4 --whole-sequence --mot tracks.txt
  facepyramid track frames/ --fps 25 --csv faces.csv
  facepyramid track 0 --show
  facepyramid track rtsp://camera.local/main --json -
"""

import argparse
import itertools
import signal
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from facepyramid.cli import common, outputs
from facepyramid.errors import InputError
from facepyramid.inference.tracker import Frame, Tracker, track, tracked
from facepyramid.media.images.pictures import is_picture_name, write_picture
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.overlay import annotated
from facepyramid.media.output.results import Finding
from facepyramid.media.video.sources import (
    DEFAULT_RATE,
    Source,
    SourceFrame,
    is_address,
    open_source,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="a file, a folder, a camera's number or a stream's address")
    parser.add_argument("-o", "--output", type=Path, help="draw the faces into this video")
    parser.add_argument("--show", action="store_true", help="draw the faces in a window")
    outputs.add_arguments(parser, outputs.FORMATS)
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
    results.check(_inputs(name), [arguments.output] if arguments.output else [])
    with ExitStack() as stack:
        source, frames = _frames(name, arguments)
        first = next(stack.enter_context(closing(frames)))  # With no frame at all, write nothing.
        add = stack.enter_context(results.opened())
        stop = _stop_signal(stack) if source.is_live else threading.Event()
        screens = _screens(stack, name, source, stop, arguments)
        every = itertools.chain([first], frames)
        try:
            for frame, shown in common.with_progress(every, "frame", source.count, results.scroll):
                about = {"index": frame.index, "time": round(frame.time, 6)}
                add(Finding(about, frame.size, frame.faces))
                if screens or (arguments.crops and frame.faces):
                    _save_crops(arguments, frame, pixels := shown.rgb())
                    for screen in screens:
                        screen(annotated(pixels, frame.faces), frame.time)
                if source.is_live:
                    sys.stdout.flush()
                if stop.is_set():
                    break
        except InputError as error:  # Keep what came before the damage.
            common.report(error)
            return 1
        if stop.is_set() and not source.is_live:
            raise KeyboardInterrupt  # What was written is not the whole file's.
    return 0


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
) -> list[Callable[[Pixels, float], None]]:
    """What takes each annotated frame and its time."""
    screens: list[Callable[[Pixels, float], None]] = []
    if arguments.show:
        from facepyramid.media.output.preview import Preview

        screens.append(stack.enter_context(closing(Preview(stop.set, not source.is_live))).show)
    if arguments.output:
        from facepyramid.media.video.writing import write_video

        file = Path(name) if isinstance(name, str) and Path(name).is_file() else None
        screens.append(
            stack.enter_context(write_video(arguments.output, file, arguments.fps)).write
        )
    return screens


def _frames(
    name: str | int, arguments: argparse.Namespace
) -> tuple[Source, Generator[tuple[Frame, SourceFrame], None, None]]:
    """The source, and each frame's results beside the frame itself."""
    options = common.options_of(arguments)
    if not arguments.whole_sequence:
        tracker, source = Tracker(**options), open_source(name, arguments.fps)
        return source, ((tracked(tracker, frame), frame) for frame in source.frames)
    judged = track(name, whole_sequence=True, fps=arguments.fps, **options)
    source = open_source(name, arguments.fps)
    if not (arguments.output or arguments.show or arguments.crops):  # No need to decode again.
        source = replace(source, frames=itertools.repeat(next(source.frames)))
    return source, (pair for pair in zip(judged, source.frames, strict=False))


def _stop_signal(stack: ExitStack) -> threading.Event:
    """Ctrl-C is how a live source ends, so it completes the outputs and does not discard them."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        stack.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
    return stop


def _save_crops(arguments: argparse.Namespace, frame: Frame, pixels: Pixels) -> None:
    for face in frame.faces if arguments.crops else ():
        path = arguments.crops / str(face.id) / f"{frame.index:06}.png"
        write_picture(path, face.crop(pixels, arguments.crop_size))
