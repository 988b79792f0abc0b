import json
import shutil
from pathlib import Path

import pytest

from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.images.pictures import read_pixels

HEADER = "image,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
ASTRONAUT = "astronaut.jpg,val,203.4,101,246.8,103.7"
HOPPER = "grace_hopper.jpg,train,222.5,191.5,306.9,187.4"


@pytest.fixture
def labelled(tmp_path):
    def write(*rows, header=HEADER):
        shutil.copytree(PORTRAITS, tmp_path / "set", dirs_exist_ok=True)
        (tmp_path / "set" / "faces.csv").write_text("\n".join([header, *rows]))
        return "set"

    return write


def table(lines):
    return dict(line.rsplit(maxsplit=1) for line in lines)


def test_evaluate_counts_a_miss_and_a_false_face_and_draws_them(run, labelled):
    misplaced = "grace_hopper.jpg,train,20,400,80,400"
    status, lines, errors = run("evaluate", labelled(ASTRONAUT, misplaced), "-o", "report")
    assert (status, errors) == (0, [])
    assert table(lines).items() >= {"faces": "2", "found": "50.0%", "false faces": "1"}.items()
    assert read_pixels("report/worst.png").shape == (160, 320, 3)
    assert read_pixels("report/false.png").shape == (160, 160, 3)
    assert read_pixels("report/curve.png").size

    # The first report's false faces must not pass for the second's.
    _, lines, _ = run("evaluate", "set", "--split", "val", "-o", "report")
    assert table(lines)["d_eye <= 0.05"] == "100.0%"
    assert not Path("report/false.png").exists()


def test_a_face_with_only_a_box_counts_for_ap_and_not_for_the_eyes(run, labelled):
    header = f"{HEADER},box_x,box_y,box_w,box_h,ignore"
    rows = f"{ASTRONAUT},176,62,98,116,", "grace_hopper.jpg,train,,,,,172,112,184,220,"
    missed = "grace_hopper.jpg,train,,,,,10,500,40,40,"
    measures = table(run("evaluate", labelled(*rows, missed, header=header), "-o", "report")[1])
    assert measures.items() >= {"faces": "1", "false faces": "0", "AP": "66.7%"}.items()
    measures = table(run("evaluate", "set", "--split", "train", "-o", "report")[1])
    assert measures.items() >= {"faces": "2", "found": "50.0%", "AP": "50.0%"}.items()
    assert run("data", "check", "set", "-o", "sheet.png")[1][4].split() == ["all", "2", "3", "43.5"]

    region = "grace_hopper.jpg,train,,,,,0,0,500,500,1"
    measures = table(run("evaluate", labelled(rows[0], region, missed, header=header))[1])
    assert measures.items() >= {"faces": "1", "false faces": "0", "AP": "50.0%"}.items()


def test_evaluate_names_an_empty_split(run, labelled):
    status, _, (error,) = run("evaluate", labelled(ASTRONAUT), "--split", "test")
    assert status == 1
    assert "no labelled face in the test split" in error


def test_evaluate_scores_a_clip_by_its_boxes(run, crossing, crossing_file):
    middles = [eyes[1].mean() for eyes in crossing[1][:20]]
    rows = [f"{n};{m.real - 45:.0f};{m.imag - 30:.0f};90;100" for n, m in enumerate(middles)]
    Path("boxes.csv").write_text("\n".join(["Frame;X;Y;W;H", *rows[:15], "19;0;0;9;9"]))
    _, lines, _ = run("evaluate", crossing_file, "--boxes", "boxes.csv")
    expected = {"labelled frames": "16", "held": "93.8%", "other faces": "17", "id switches": "0"}
    assert table(lines).items() >= expected.items()
    for row, cause in (("120,0,0,9,9", "clip's last is 119"), ("1.5,0,0,9,9", "line 2: frames")):
        Path("boxes.csv").write_text(f"frame,x,y,w,h\n{row}")
        assert cause in run("evaluate", crossing_file, "--boxes", "boxes.csv")[2][0]


def test_a_clips_own_tracks_score_perfectly_until_two_ids_are_swapped(run, crossing_file):
    run("track", crossing_file, "--mot", "gt.txt")
    _, (line,), _ = run("evaluate", crossing_file, "--boxes", "gt.txt", "--json", "-")
    assert json.loads(line) == {"labelled_frames": 120, "hota": 1, "idf1": 1}
    rows = [line.split(",") for line in Path("gt.txt").read_text().split()]
    swapped = ([frame, str(int(id) ^ 3 * (int(frame) > 60)), *rest] for frame, id, *rest in rows)
    Path("gt.txt").write_text("\n".join(map(",".join, swapped)))
    _, (line,), _ = run("evaluate", crossing_file, "--boxes", "gt.txt", "--json", "-")
    assert json.loads(line)["idf1"] == pytest.approx(0.5, abs=0.1)


def test_json_replaces_earlier_measures_and_nothing_else(run, labelled):
    Path("list.txt").write_text("astronaut.jpg")
    for only, pictures in (([], 2), (["--only", "list.txt"], 1)):
        assert run("evaluate", labelled(ASTRONAUT, HOPPER), *only, "--json", "m.json")[:2] == (
            0,
            [],
        )
        measures = json.loads(Path("m.json").read_text())
        assert (measures["pictures"], measures["d_eye_0.25"]) == (pictures, 1)
    status, _, (error,) = run("evaluate", "set", "--json", "set/faces.csv")
    assert status == 1
    assert "--overwrite" in error


def test_a_training_run_is_scored_as_its_export_is(run, labelled):
    Path("run").mkdir()
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "checkpoint-v1.ckpt", "run/last.ckpt")
    run("export", "run", "-o", "model")
    of_run, of_export, of_default = (
        run("evaluate", labelled(ASTRONAUT), "--model", model, "--json", "-")[:2]
        for model in ("run", "model", "default")
    )
    assert of_run[0] == 0
    assert of_run == of_export != of_default


def test_data_check_passes_a_sound_set(run, labelled):
    status, lines, _ = run("data", "check", labelled(ASTRONAUT, HOPPER), "-o", "sheet.png")
    assert status == 0
    assert [line.split() for line in lines[1:5]] == [
        ["train", "1", "1", "84.5"],
        ["val", "1", "1", "43.5"],
        ["test", "0", "0", "-"],
        ["all", "2", "2", "64.0"],
    ]
    assert read_pixels("sheet.png").shape == (160, 320, 3)


def test_data_check_names_each_fault(run, labelled):
    rows = "astronaut.jpg,val,246,103,203,101", "grace_hopper.jpg,val,222,191,900,187"
    status, lines, _ = run("data", "check", labelled(*rows, "gone.jpg,val,1,1,9,1"), "-o", "s.jpg")
    assert status == 1
    assert "astronaut.jpg, face 1: the eyes look swapped" in lines[5]
    assert "left_eye (900, 187) lies outside the 512x600 picture" in lines[6]
    assert "gone.jpg: No such file" in lines[7]
    assert lines[8] == "3 of 3 pictures have faults"


def test_the_sheet_never_replaces_a_picture_of_the_set(run, labelled):
    status, _, (error,) = run("data", "check", labelled(ASTRONAUT), "-o", "set/astronaut.jpg")
    assert status == 1
    assert "is an input" in error
