"""Results that are made into data sets."""

import csv
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from facepyramid.cli import track
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.video.writing import write_video


@pytest.fixture
def clip(run, crossing):
    with write_video(path := Path("clip.mp4")) as writer:
        for n in range(5):
            writer.write(crossing[0][n], n / 30)
    return path


@pytest.fixture(params=["pictures", "video"])
def coco(request, run, clip):
    """The file, in COCO's own layout, and how many pictures and faces it has."""
    path = Path("set/annotations/person_keypoints_train.json")
    if request.param == "video":
        assert run("track", clip, "--coco", path)[0] == 0
        return path, 5, 10
    shutil.copytree(PORTRAITS, "set/images")
    assert run("detect", "set/images", "--coco", path)[0] == 0
    return path, 2, 2


def test_coco_beside_its_pictures_or_with_a_subsets_folder(run):
    shutil.copytree(PORTRAITS, "set/images/val")
    for name, start in (("faces.json", "images/val/"), ("annotations/keypoints_val.json", "")):
        assert run("detect", "set/images", "--coco", path := Path("set", name))[0] == 0
        assert json.loads(path.read_text())["images"][0]["file_name"] == f"{start}astronaut.jpg"


def test_coco_names_real_pictures(coco):
    path, pictures, _ = coco
    images = json.loads(path.read_text())["images"]
    shapes = [read_pixels(Path("set/images", each["file_name"])).shape[:2] for each in images]
    assert shapes == [(each["height"], each["width"]) for each in images]
    assert len(shapes) == pictures


def test_coco_opens_in_pycocotools(coco):
    tools = pytest.importorskip("pycocotools.coco")
    scoring = pytest.importorskip("pycocotools.cocoeval")
    truth = tools.COCO(coco[0])
    score = scoring.COCOeval(truth, truth.loadRes(truth.dataset["annotations"]), "bbox")
    score.evaluate(), score.accumulate(), score.summarize()
    assert (len(truth.imgs), len(truth.anns), score.stats[0]) == (*coco[1:], pytest.approx(1))


def test_coco_opens_in_supervision(coco):
    supervision = pytest.importorskip("supervision")
    found = supervision.DetectionDataset.from_coco("set/images", str(coco[0]))
    counts = [len(faces) for _, image, faces in found if image is not None]
    assert (len(counts), sum(counts)) == coco[1:]


def test_coco_opens_in_datumaro(coco):
    datumaro = pytest.importorskip("datumaro")
    items = list(datumaro.Dataset.import_from("set", "coco"))
    points = [a for item in items for a in item.annotations if isinstance(a, datumaro.Points)]
    assert (sum(item.media.data is not None for item in items), len(points)) == coco[1:]
    ids = {each.attributes.get("track_id") for each in points}
    assert ids == ({0, 1} if coco[1] == 5 else {None})


def test_a_videos_coco_cannot_be_printed(run, clip):
    status, lines, (message,) = run("track", clip, "--coco", "-")
    assert (status, lines, "frames" in message) == (1, [], True)


def test_results_name_the_crops_and_the_best_is_by_quality(run, clip, monkeypatch):
    def graded(*arguments, tracked=track.tracked):
        frame = tracked(*arguments)
        faces = [
            replace(
                face, quality=[0.1, 0.5, 0.3, 0.9, 0.2][frame.index], predicted=frame.index == 3
            )
            for face in frame.faces
        ]
        return replace(frame, faces=faces)

    monkeypatch.setattr(track, "tracked", graded)
    flags = "--crops", "all", "--best-crops", "best", "--margin", 0.2, "--json", "a.jsonl"
    status, lines, _ = run("track", clip, *flags, "--csv", "-")
    rows = list(csv.DictReader(lines))
    named = {Path(row["crop"]) for row in rows if row["index"] != "3"}
    assert (status, len(named), named) == (0, 8, set(Path("all").glob("*/*")))
    for face in json.loads(Path("a.jsonl").read_text().splitlines()[1])["faces"]:
        np.testing.assert_array_equal(read_pixels(face["best_crop"]), read_pixels(face["crop"]))


def test_printed_csv_is_utf8_on_any_console(tmp_path):
    shutil.copy(PORTRAITS / "astronaut.jpg", tmp_path / "été 写真.jpg")
    command = [sys.executable, "-m", "facepyramid", "detect", ".", "--csv", "-"]
    console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output(command, cwd=tmp_path, env=console)
    assert printed.splitlines()[1].startswith("été 写真.jpg,".encode())
