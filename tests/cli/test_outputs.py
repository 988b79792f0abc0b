import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facepyramid
from facepyramid.cli import parallel
from facepyramid.data.formats.sets import read_set
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.output.results import Table
from facepyramid.media.video.reading import read_video

PORTRAIT = PORTRAITS / "astronaut.jpg"
COMMAND = [sys.executable, "-m", "facepyramid"]


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_csv_has_a_row_a_face_and_names_that_stay_text(run, detector):
    name = '=HYPERLINK("é",1).jpg'
    shutil.copy(PORTRAIT, name)
    Image.new("L", (9, 9)).save("blank.png")
    for _ in range(2):  # It may replace its own results.
        assert run("detect", name, "blank.png", "--csv", "out.csv") == (0, [], [])
    found, blank = rows_of("out.csv")
    assert found["image"] == f"./{name}"
    assert float(found["left_eye_x"]) == round(detector(PORTRAIT)[0].left_eye[0], 2)
    assert (blank["image"], blank["confidence"]) == ("blank.png", "")


def test_coco_is_read_back_as_the_same_points(run, detector, tmp_path):
    shutil.copy(PORTRAIT, "a.jpg")
    assert run("detect", "a.jpg", "--coco", "train.json")[0] == 0
    (picture,) = read_set(tmp_path / "train.json")
    np.testing.assert_allclose(
        picture.faces[0, [0, 1, 2, 4, 5]], detector("a.jpg")[0].points, atol=0.01
    )
    assert json.loads(Path("train.json").read_text())["images"][0]["width"] == 512


def test_a_clips_formats_agree(run, crossing_file):
    formats = "--mot", "a.txt", "--csv", "a.csv", "--coco", "a.json", "--crops", "crops"
    for _ in range(2):
        assert run("track", crossing_file, *formats, "--crop-size", 32) == (0, [], [])
    faces = [(f.index, face) for f in facepyramid.track(crossing_file) for face in f.faces]
    boxes = np.array([(index, face.id, *face.box) for index, face in faces])
    np.testing.assert_allclose(
        np.loadtxt("a.txt", delimiter=",")[:, :6] - [1, 1, 1, 1, 0, 0], boxes, atol=0.01
    )
    columns = "index", "id", "box_x", "box_y", "box_w", "box_h"
    table = [[float(row[name]) for name in columns] for row in rows_of("a.csv") if row["id"]]
    np.testing.assert_allclose(table, boxes, atol=0.01)
    coco = json.loads(Path("a.json").read_text())
    assert (len(coco["images"]), len(coco["annotations"])) == (120, len(faces))
    assert len(list(Path("crops").glob("[01]/*.png"))) == sum(not f.predicted for _, f in faces)


def test_crops_are_the_apis_and_are_not_searched_again(run, detector):
    Path("in").mkdir()
    shutil.copy(PORTRAIT, "in/a.jpg")
    for _ in range(2):
        assert run("detect", "in", "--crops", "in/faces")[0] == 0
    (crop,) = Path("in/faces").iterdir()
    np.testing.assert_array_equal(read_pixels(crop), detector(PORTRAIT)[0].crop(PORTRAIT))


@pytest.mark.parametrize("flag", ["--json", "--csv", "--coco"])
@pytest.mark.parametrize("content", ["image,split,right_eye_x\n", '{"images": []}'])
def test_labels_are_not_taken_for_old_results(run, flag, content):
    Path("labels").write_text(content)
    assert run("detect", PORTRAIT, flag, "labels")[0] == 1
    assert Path("labels").read_text() == content


@pytest.mark.parametrize("worth_a_process", [1, 1000])
def test_several_cores_give_the_order_and_the_faults_of_one(run, monkeypatch, worth_a_process):
    monkeypatch.setattr(parallel, "_WORTH_A_PROCESS", worth_a_process)
    Path("in").mkdir()
    for n in range(20):
        Image.open(PORTRAIT).crop((n, 0, 400, 200 + 15 * n)).save(f"in/{n}.jpg")
    Path("in/5.jpg").write_text("damaged")
    Path("in/gone.jpg").symlink_to("nowhere")
    serial = run("detect", "in", "--max-faces", 1, "-j", 1)
    assert (serial[0], len(serial[1]), len(serial[2])) == (1, 20, 2)
    assert run("detect", "in", "--max-faces", 1, "-j", 3, "-o", "out") == serial
    assert len(list(Path("out").iterdir())) == 19


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
class TestNoHalfFiles:
    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_when_interrupted(self, tmp_path, crossing_file, number):
        slowly = "--min-eye-distance", "4", "--max-roll", "180", "--json", "a.jsonl", "-o", "a.mp4"
        command = [*COMMAND, "track", crossing_file, *slowly]

        def as_at_a_terminal():
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        with subprocess.Popen(command, cwd=tmp_path, preexec_fn=as_at_a_terminal) as process:
            while not any(tmp_path.iterdir()) and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(number)
        assert (process.returncode, list(tmp_path.iterdir())) == (130, [])

    @pytest.mark.parametrize("flag", ["-o", "--csv"])
    def test_when_there_is_no_room(self, tmp_path, crossing_file, flag):
        command = f"ulimit -f 8; {' '.join(COMMAND)} track {crossing_file} {flag} out.mp4"
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
        assert done.stderr == "facepyramid: out.mp4: File too large\n"


@pytest.mark.usefixtures("camera")
def test_ctrl_c_completes_a_cameras_outputs(run, monkeypatch):
    def interrupting(self, finding):
        if self._count == 4:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Table, "_write", interrupting)
    assert run("track", 0, "-o", "live.mp4")[0] == 0
    assert len(list(read_video("live.mp4"))) == 5


@pytest.mark.skipif(not os.environ.get("DISPLAY"), reason="needs an X display, such as xvfb-run's")
@pytest.mark.usefixtures("camera")
def test_the_preview_shows_frames_until_it_is_dismissed(run, monkeypatch):
    from facepyramid.media.output.preview import Preview

    show, sizes = Preview.show, []

    def show_and_press_q(self, rgb, seconds):
        show(self, rgb, seconds)
        sizes.append((self._label.winfo_width(), self._label.winfo_height()))
        if len(sizes) >= 3:
            self._window.focus_force()
            self._window.event_generate("q")

    monkeypatch.setattr(Preview, "show", show_and_press_q)
    assert run("track", 0, "--show")[0] == 0
    assert sizes[-1] == (480, 270)


def test_a_preview_without_a_display_says_so(run, crossing_file, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("only Linux can lack a display")
    monkeypatch.delenv("DISPLAY", raising=False)
    status, _, (message,) = run("track", crossing_file, "--show")
    assert (status, "--show" in message) == (1, True)
