"""Follow the faces in a video.

examples:
  facepyramid track clip.mp4 -o marked.mp4
  facepyramid track clip.mp4 --json -
  facepyramid track clip.mp4 --whole-sequence --json faces.jsonl
"""

import argparse
import itertools
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from facepyramid.cli import common
from facepyramid.errors import InputError
from facepyramid.inference.tracker import Frame, Tracker, track, tracked
from facepyramid.media.overlay import annotated
from facepyramid.media.video import VideoFrame, read_video


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="draw the faces into this video")
    parser.add_argument(
        "--whole-sequence",
        action="store_true",
        help="judge each track on all its frames, and follow it back to where it appeared; "
        "results come only after the whole file has been read",
    )
    common.add_shared_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    video, output = arguments.video, arguments.output
    common.check_outputs([video], [output] if output else [], arguments.json)
    frames = _frames(arguments)
    frames = itertools.chain([next(frames)], frames)  # With no frame at all, write nothing.
    with ExitStack() as stack:
        results, writer = stack.enter_context(common.open_results(arguments.json)), None
        if output:
            from facepyramid.media.video_writer import write_video

            writer = stack.enter_context(write_video(output, video))
        try:
            for frame, shown in common.with_progress(frames, "frame", arguments.json):
                results.write({"index": frame.index, "time": round(frame.time, 6)}, frame.faces)
                if writer and shown:
                    writer.write(annotated(shown.rgb(), frame.faces), frame.time)
        except InputError as error:  # Keep what came before the damage.
            common.report(error)
            return 1
    return 0


def _frames(arguments: argparse.Namespace) -> Iterator[tuple[Frame, VideoFrame | None]]:
    """Each frame's results, and the frame itself where it is at hand or will be drawn on."""
    video, options = arguments.video, common.options_of(arguments)
    if not arguments.whole_sequence:
        tracker = Tracker(**options)
        return ((tracked(tracker, frame), frame) for frame in read_video(video))
    judged = track(video, whole_sequence=True, **options)
    shown = read_video(video) if arguments.output else itertools.repeat(None)
    return zip(judged, shown, strict=False)
