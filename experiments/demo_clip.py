"""Write the clip in which the two shipped portraits move, roll and cross."""

import argparse
from pathlib import Path

from facepyramid.data.synthetic.motion import crossing_portraits
from facepyramid.media.video.writing import write_video

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    with write_video(parser.parse_args().output) as writer:
        for index, (frame, _) in enumerate(crossing_portraits()):
            writer.write(frame, index / 30)
