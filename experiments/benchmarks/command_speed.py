"""Time whole commands from a cold interpreter, beside the work that they cannot avoid (Linux)."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from PIL import Image

import facepyramid
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video

ROUNDS = 5
IMPORTS = "import numpy, PIL.Image, onnxruntime"
DECODE_PICTURE = f"{IMPORTS}; numpy.asarray(PIL.Image.open('large.jpg'))"
DECODE_VIDEO = "import av\nfor _ in av.open('large.mp4').decode(video=0): pass"


def measured(arguments, cores):
    """The seconds, and the peak megabytes of the largest process."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = ["/usr/bin/time", "-f%M", "taskset", "-c", cpus, sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000


def row(title, arguments, floor=None, cores=1):
    """The command and its floor take turns, so that a noisy moment hits them alike."""
    commands = [["-m", "facepyramid", *arguments]] + ([["-c", floor[1]]] if floor else [])
    rounds = [[measured(each, cores) for each in commands] for _ in range(ROUNDS)]
    (seconds, megabytes), *others = map(min, zip(*rounds, strict=True))
    beside = f"{floor[0]}: {others[0][0]:.3f}" if floor else ""
    print(f"| {title} | {seconds:.3f} | {megabytes:.0f} | {beside} |", flush=True)


def main(data):
    compileall.compile_dir(facepyramid.__path__[0], quiet=1)  # as pip does
    with Image.open(data / "formats" / "apollo11_crew.jpg") as group:
        group.resize((6000, 4000)).save("large.jpg", quality=92)
    with write_video(Path("large.mp4")) as video:
        for frame in read_video(next(data.glob("clips/webcam.[ma]*"))):
            video.write(cv2.resize(frame.rgb()[38:263], (1920, 1080)), frame.time)
    print("| Command | Seconds | Peak MB | Seconds of |\n" + "|---" * 4 + "|")
    small, people = PORTRAITS / "astronaut.jpg", data / "clips" / "three_people.avi"
    row("`detect`, a 512×512 JPEG", ["detect", small], ("importing NumPy, Pillow, ORT", IMPORTS))
    row("`detect`, a 24-megapixel JPEG", ["detect", "large.jpg"], ("decoding it", DECODE_PICTURE))
    row("`detect`, BioID's folder", ["detect", data / "bioid"])
    row("the same on two cores", ["detect", data / "bioid"], cores=2)
    row("`track`, `webcam` at 1080p", ["track", "large.mp4"], ("decoding it", DECODE_VIDEO))
    row("`track`, `three_people`", ["track", people])
    row("the same with `-o`", ["track", people, "-o", "marked.mp4"])


if __name__ == "__main__":
    root = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(root)
