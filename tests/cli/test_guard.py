"""An output replaces only what facepyramid wrote and nobody has changed."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest
from PIL import Image, ImageCms

from facepyramid.cli.stills import Stills
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.batch import distinct_parts
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video

PORTRAIT = PORTRAITS / "astronaut.jpg"
EARLIER = Path(__file__).parents[1] / "fixtures" / "results-v1"


@pytest.fixture
def desk(run, crossing):
    for folder in ("y23", "y24"):
        Path(folder).mkdir()
        shutil.copy(PORTRAIT, f"{folder}/a.jpg")
    with write_video(Path("clip.mp4")) as writer:
        for n in range(3):
            writer.write(crossing[0][n], n / 30)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("detect y23/a.jpg -o b.jpg", "b.jpg"),
        ("detect y23 -o out", "out/a.jpg"),
        ("detect y23 -o y23/best", "y23/best/a.jpg"),
        ("detect y23 --crops y23/out", "y23/out/a.jpg-0.png"),
        *[(f"detect y23 --{name} out", "out") for name in ("csv", "json", "coco")],
        ("blur y23 -o y23/out", "y23/out/a.jpg"),
        ("blur clip.mp4 -o b.mp4", "b.mp4"),
        ("track clip.mp4 -o b.mp4", "b.mp4"),
        ("track clip.mp4 --mot out", "out"),
        ("track clip.mp4 --crops out", "out/0/000001.png"),
        ("track clip.mp4 --best-crops out", "out/1.png"),
        ("track clip.mp4 --coco a.json", "a_frames/frame_000002.jpg"),
    ],
)
def test_a_rerun_works_and_a_changed_output_is_refused_by_name(run, command, output):
    assert run(*command.split())[0] == 0
    first = contents()
    assert run(*command.split())[0] == 0
    status = (path := Path(output)).stat()
    path.write_bytes(path.read_bytes().replace(b"0", b"1"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    changed = contents()
    status, lines, (message,) = run(*command.split())
    assert (status, lines, contents()) == (1, [], changed)
    assert output in message
    assert "--overwrite" in message
    assert run(*command.split(), "--overwrite")[0] == 0
    assert contents().keys() == first.keys()  # x264's bytes vary from run to run.
    assert path.read_bytes() != changed[path]


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize(
    "command",
    [
        "detect -o y23/a.jpg y24/a.jpg",
        "detect y23 -o y24",
        "blur y23 -o y24",
        "blur y23/a.jpg -o y23/a.jpg --overwrite",
        "detect . -o y24",
        "detect y23 -o y23 --overwrite",
        "track -o copy.mp4 clip.mp4",
        "track clip.mp4 -o clip.mp4 --overwrite",
        "detect typo.jpg --csv a.csv --json a.jsonl",
        "detect y24 typo --csv a.csv",
        "detect clip.mp4 --csv a.csv",
        "track typo.mp4 --csv a.csv",
    ],
)
def test_a_slip_loses_nothing(run, command):
    shutil.copy("clip.mp4", "copy.mp4")
    assert run("detect", "y23", "--csv", "a.csv", "--json", "a.jsonl")[0] == 0
    before = contents()
    assert (run(*command.split())[0], contents()) == (1, before)


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize("path", sorted(EARLIER.iterdir()), ids=lambda path: path.name)
def test_an_earlier_releases_results_are_replaced_unless_added_to(run, path):
    command = "track", "clip.mp4", f"--{path.suffix[1:]}", "out"
    Path("out").write_bytes(path.read_bytes() + b"checked\n")
    assert run(*command)[0] == 1
    shutil.copy(path, "out")
    assert run(*command)[0] == 0


@pytest.mark.usefixtures("desk")
def test_the_users_pictures_in_an_output_folder_are_inputs(run):
    shutil.move("y24/a.jpg", "y24/mine.jpg")
    shutil.move("y24", "y23/best")
    for _ in range(2):
        status, lines, _ = run("detect", "y23", "-o", "y23/best", "--json", "-")
        found = [Path(json.loads(line)["image"]).name for line in lines]
        assert (status, found) == (0, ["a.jpg", "mine.jpg"])


@pytest.mark.usefixtures("desk")
def test_an_earlier_runs_crops_go_only_once_the_new_run_is_whole(run, crossing_file, monkeypatch):
    assert run("track", crossing_file, "--crops", "out", "--crop-size", 8)[0] == 0
    Path("out/0/notes.txt").write_text("mine")
    before, saved = contents(), Stills.saved
    with monkeypatch.context() as patch:
        patch.setattr(Stills, "saved", lambda *a: saved(*a) and signal.default_int_handler(2, None))
        assert (run("track", "clip.mp4", "--crops", "out")[0], contents()) == (130, before)
    assert run("track", "clip.mp4", "--crops", "out", "--max-faces", 1)[0] == 0
    names = sorted(path.name for path in Path("out").rglob("*.*"))
    assert names == ["000000.png", "000001.png", "000002.png", "notes.txt"]


def test_a_picture_keeps_no_crop_of_a_face_that_is_no_longer_found(run, crossing):
    for name in ("a.png", "b.png"):
        Image.fromarray(crossing[0][0]).save(name)
    assert run("detect", "a.png", "b.png", "--crops", "out")[0] == 0
    assert run("detect", "a.png", "--crops", "out", "--max-faces", 1)[0] == 0
    assert sorted(os.listdir("out")) == ["a.png-0.png", "b.png-0.png", "b.png-1.png"]  # noqa: PTH208


@pytest.mark.usefixtures("desk")
def test_one_unwritable_output_does_not_lose_the_rest(run):
    Path("out").mkdir()
    Path("out/y23").write_text("in the way")
    status, _, (message,) = run("detect", "y23", "y24", "-o", "out", "--json", "a.jsonl")
    assert (status, "y23" in message) == (1, True)
    assert len(Path("a.jsonl").read_text().splitlines()) == 2
    assert Path("out/y24/a.jpg").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX terminal")
def test_closing_the_terminal_completes_a_live_recording(tmp_path):
    program = """
import fcntl, sys, termios, time, cv2, numpy
from facepyramid.cli import command
fcntl.ioctl(1, termios.TIOCSCTTY, 0)
class Camera:
    isOpened = release = lambda self: True
    read = lambda self: (time.sleep(0.005) or True, numpy.zeros((48, 64, 3), "u1"))
cv2.VideoCapture = lambda number: Camera()
sys.exit(command())
"""
    terminal, inside = os.openpty()
    arguments = [sys.executable, "-c", program, "track", "0", "-o", "a.mp4", "--json", "-"]
    with subprocess.Popen(
        [*arguments, "--csv", "a.csv"],
        cwd=tmp_path,
        stdout=inside,
        stderr=inside,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ):
        os.close(inside)
        os.read(terminal, 1)
        os.close(terminal)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "a.mp4"]
    rows = (tmp_path / "a.csv").read_text().splitlines()[1:]
    assert len(list(read_video(tmp_path / "a.mp4"))) == len(rows) > 0


@pytest.mark.usefixtures("desk")
def test_links_rare_suffixes_and_patterns_are_searched(run):
    Path("y23/linked").symlink_to("../y24")
    Path("y23/circle").symlink_to("..")
    for name in ("b.jpe", "c.tga", "d.JP2", "e.pnm"):
        Image.new("RGB", (9, 9)).save(f"y23/{name}")
    assert run("detect", "y23", "-o", "out", "--csv", "a.csv") == (0, [], [])
    names = sorted(path.relative_to("out").as_posix() for path in Path("out").rglob("*.*"))
    assert names == ["a.jpg", "b.jpe.png", "c.tga.png", "d.JP2.png", "e.pnm.png", "linked/a.jpg"]
    assert len(run("detect", "y2?/*.jpg", "--json", "-")[1]) == 2


def test_a_prepared_set_may_be_prepared_again_until_it_is_changed(run):
    Path("original").mkdir()
    Image.open(PORTRAIT).convert("L").save("original/a.pgm")
    Path("original/a.eye").write_text("#LX LY RX RY\n247 103 203 101\n")
    command = "data", "prepare", "original", "-o", "data"
    for _ in range(2):
        assert run(*command) == (0, [f"{Path('data/bioid')}: 1 pictures"], [])
    Path("data/bioid/a.eye").write_text("corrected")
    before = contents()
    assert (run(*command)[0], contents()) == (1, before)
    assert run(*command, "--overwrite")[0] == 0


def test_a_model_that_was_changed_is_not_exported_over(run):
    Path("model").mkdir()
    Path("model/model.json").write_text("{}")
    status, _, (message,) = run("export", "last.ckpt", "-o", "model")
    assert (status, "model.json" in message, "--overwrite" in message) == (1, True, True)


def test_two_drives_become_two_folders():
    folders = map(PureWindowsPath, ("C:/photos", "D:/photos"))
    assert distinct_parts(folders) == [["C", "photos"], ["D", "photos"]]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_a_pictures_colour_profile_is_kept(run, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.open(PORTRAIT).save(name := f"a{suffix}", icc_profile=profile)
    assert run("detect", name, "-o", "out", "--crops", "out")[0] == 0
    assert [Image.open(path).info["icc_profile"] for path in Path("out").iterdir()] == [profile] * 2


@pytest.mark.parametrize("command", ["detect", "evaluate --boxes a.csv", "data check"])
def test_no_command_shows_a_password(run, command):
    Path("a.csv").write_text("frame,x,y,w,h\n0,1,1,1,1\n")
    status, _, (message,) = run(*command.split(), "https://me:secret@host/a.jpg?key=secret")
    assert (status, "secret" in message) == (1, False)


def test_nor_does_a_malformed_command_line(run, capfd):
    with pytest.raises(SystemExit):
        run("track", "a.mp4", "rtsp://me:secret@host/")
    assert "arguments: rtsp://host\n" in capfd.readouterr().err
