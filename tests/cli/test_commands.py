import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from facepyramid import Detector
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.video.reading import read_video

PORTRAIT = PORTRAITS / "astronaut.jpg"


def test_detect_prints_a_table_and_draws(run, astronaut):
    status, (header, row), errors = run("detect", PORTRAIT, "-o", "marked.png")
    assert (status, errors) == (0, [])
    assert "right eye" in header
    assert row.endswith("astronaut.jpg")
    rows, columns = np.nonzero((read_pixels("marked.png") != astronaut).any(2))
    assert (rows.mean(), columns.mean()) == pytest.approx((100, 225), abs=25)


def test_detect_prints_the_apis_faces_as_json_lines(run, detector):
    Image.new("RGB", (64, 64)).save("blank.png")
    status, lines, _ = run("detect", PORTRAIT, "blank.png", "--json", "-")
    assert status == 0
    assert [json.loads(line) for line in lines] == [
        {"format_version": 1, "image": str(PORTRAIT), "faces": [detector(PORTRAIT)[0].as_dict()]},
        {"format_version": 1, "image": "blank.png", "faces": []},
    ]


def test_track_writes_results_and_video(run, crossing_file, tmp_path):
    assert run("track", crossing_file, "-o", "out.mp4", "--json", "out.jsonl") == (0, [], [])
    records = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert (records[30]["index"], records[30]["time"]) == (30, 1.0)
    assert {face["id"] for record in records for face in record["faces"]} == {0, 1}
    assert len(list(read_video("out.mp4"))) == len(records) == 120


@pytest.mark.parametrize(
    ("command", "name"), [("detect", "bad.jpg"), ("track", "bad.mp4"), ("export", "bad.ckpt")]
)
@pytest.mark.parametrize("fault", ["missing", "empty", "text", "cut", "folder"])
def test_a_bad_file_gives_one_line_and_no_output(
    run, tmp_path, crossing_file, command, name, fault
):
    whole = (PORTRAIT if command == "detect" else crossing_file).read_bytes()
    contents = {"empty": b"", "text": b"not pixels\n" * 99, "cut": whole[: len(whole) // 2]}
    if fault in contents:
        (tmp_path / name).write_bytes(contents[fault])
    elif fault == "folder":
        (tmp_path / name).mkdir()
    status, lines, (message,) = run(command, name, "-o", "out" + name[3:])
    assert (status, lines) == (1, [])
    assert message.startswith(f"facepyramid: {name}")
    assert not list(tmp_path.glob("out*"))


def test_text_is_not_taken_for_video(run, tmp_path):
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 500)
    assert run("track", "notes.txt")[:2] == (1, [])


def test_one_bad_picture_does_not_stop_the_rest(run):
    status, lines, errors = run("detect", "absent.jpg", PORTRAIT, "--json", "-")
    assert (status, len(lines)) == (1, 1)
    assert errors == ["facepyramid: absent.jpg: No such file or directory"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["a.jpg", "-o", "a.jpg"],
        ["a.jpg", "-o", "."],
        ["a.jpg", "--json", "a.jpg"],
        ["--json", "a.jpg", PORTRAIT],
    ],
)
def test_a_picture_is_never_written_over(run, tmp_path, arguments):
    shutil.copy(PORTRAIT, "a.jpg")
    assert run("detect", *arguments)[0] == 1
    assert (tmp_path / "a.jpg").read_bytes() == PORTRAIT.read_bytes()


def test_inputs_with_one_name_get_separate_outputs(run, tmp_path):
    for folder in ("x", "y"):
        (tmp_path / folder).mkdir()
        shutil.copy(PORTRAIT, f"{folder}/a.jpg")
    assert run("detect", "x/a.jpg", "y/a.jpg", "-o", "out")[0] == 0
    assert sorted(path.parent.name for path in tmp_path.glob("out/*/a.jpg")) == ["x", "y"]


def test_a_folder_is_searched_in_order_without_its_own_output(run, tmp_path):
    (tmp_path / "in" / "été").mkdir(parents=True)
    for name in ("été/B.JPG", "a.jpg", "._a.jpg", "notes.txt"):
        shutil.copy(PORTRAIT, tmp_path / "in" / name)
    for _ in range(2):
        status, lines, _ = run("detect", "in", "-o", "in/marked", "--json", "-")
        assert (status, [json.loads(line)["image"] for line in lines]) == (
            0,
            ["in/a.jpg", "in/été/B.JPG"],
        )


def test_a_files_name_cannot_steer_the_terminal(run):
    shutil.copy(PORTRAIT, "a\x1b[2J\n.jpg")
    assert run("detect", "a\x1b[2J\n.jpg")[1][1].endswith(r"a\x1b[2J\n.jpg")


def test_a_colour_model_is_given_colour(run, monkeypatch):
    shapes = []

    class ColourDetector(Detector):
        def __init__(self, **_):
            self._method = SimpleNamespace(colour=True)

        def __call__(self, pixels):
            shapes.append(pixels.shape)
            return []

    monkeypatch.setattr("facepyramid.cli.detect.Detector", ColourDetector)
    assert (run("detect", PORTRAIT)[0], shapes) == (0, [(512, 512, 3)])


def test_detection_leaves_no_telemetry_in_the_users_home(tmp_path):
    """ONNX Runtime would store a device's id and its events there."""
    kept = {name: value for name, value in os.environ.items() if name[:4] not in ("ORT_", "XDG_")}
    home = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(tmp_path))
    subprocess.run(
        [sys.executable, "-m", "facepyramid", "detect", PORTRAIT], env=kept | home, check=True
    )
    assert list(tmp_path.iterdir()) == []


def test_a_closed_pipe_ends_quietly(crossing_file):
    command = [sys.executable, "-m", "facepyramid", "track", crossing_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
