"""Follow the faces in a video.

examples:
  facepyramid track clip.mp4 -o marked.mp4
  facepyramid track clip.mp4 --json -
"""

import argparse
import itertools
from contextlib import ExitStack
from pathlib import Path

from facepyramid.cli import common
from facepyramid.errors import InputError
from facepyramid.inference.tracker import Tracker, follow
from facepyramid.media.overlay import annotated
from facepyramid.media.video import read_video


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="draw the faces into this video")
    common.add_shared_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    video, output = arguments.video, arguments.output
    common.check_outputs([video], [output] if output else [], arguments.json)
    tracker, frames = Tracker(**common.options_of(arguments)), read_video(video)
    frames = itertools.chain([next(frames)], frames)  # With no frame at all, write nothing.
    with ExitStack() as stack:
        results, writer = stack.enter_context(common.open_results(arguments.json)), None
        if output:
            from facepyramid.media.video_writer import write_video

            writer = stack.enter_context(write_video(output, video))
        try:
            for frame in common.with_progress(frames, "frame", arguments.json):
                faces = follow(tracker, frame).faces
                results.write({"index": frame.index, "time": round(frame.time, 6)}, faces)
                if writer:
                    writer.write(annotated(frame.rgb(), faces), frame.time)
        except InputError as error:  # Keep what came before the damage.
            common.report(error)
            return 1
    return 0
