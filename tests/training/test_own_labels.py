"""Labels from elsewhere reach the networks."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from facepyramid import InputError
from facepyramid.cli import main
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.datasets.sequences import Sequences
from facepyramid.data.single_faces import SingleFaces
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS
from facepyramid.training.run import train

NARROWED = 6


def correct_table(path):
    """As a spreadsheet saves it in much of Europe."""
    rows = list(csv.DictReader(path.read_text().splitlines()))
    for row in rows:
        row |= {"box_w": str(float(row["box_w"]) - NARROWED), "left_eye_openness": "1.125"}
    lines = [";".join(rows[0]), *(";".join(row.values()) for row in rows)]
    path.write_text("\r\n".join(lines).replace(".", ",").replace(",jpg", ".jpg"), "utf-8-sig")


def correct_coco(path):
    coco = json.loads(path.read_text())
    for annotation in coco["annotations"]:
        annotation["bbox"][2] -= NARROWED
        annotation["attributes"]["left_eye_openness"] = 1.125
    path.write_text(json.dumps(coco))


@pytest.mark.parametrize(
    ("flag", "name", "correct"),
    [
        ("--csv", "labels/faces.csv", correct_table),
        ("--coco", "labels/annotations/person_keypoints_default.json", correct_coco),
    ],
)
def test_label_correct_and_retrain(
    flag, name, correct, tmp_path, monkeypatch, detector, tiny_config
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(PORTRAITS, "holiday")
    assert main(["detect", "holiday", flag, name, "--jobs", "1"]) == 0
    correct(Path(name))
    monkeypatch.chdir("holiday")
    assert main(["data", "check", "../labels", "-o", "../sheet.png"]) == 0

    corpora = [Corpus("../labels", {".": {}}, None, "../cache", s) for s in ("train", "val")]
    corpora.sort(key=lambda corpus: corpus.details["box"][0, 2])
    for corpus, picture in zip(corpora, PORTRAIT_EYES, strict=True):
        (face,), (details,) = detector(picture), corpus.details
        np.testing.assert_allclose(corpus.points[0, [0, 1, 2, 4, 5]], face.points, atol=0.01)
        np.testing.assert_allclose(details["box"] + [0, 0, NARROWED, 0], face.box, atol=0.01)
        np.testing.assert_allclose(details["head_pose"], (face.yaw, face.pitch), atol=0.01)
        assert details["openness"][1] == 1.125
    config = tiny_config(
        "likelihood", "data=own", "data.root=../labels", "steps=2", "steps_per_epoch=2"
    )
    assert train(config, tmp_path / "run")["val/loss"] > 0


@pytest.fixture
def named(tmp_path):
    """The right ear lies an eye distance beyond the right eye, and the left is unlabelled."""
    rows = [
        "image," + ",".join(f"{n}_x,{n}_y" for n in ("right_eye", "left_eye", "chin", "right_ear"))
    ]
    for name, (right, left) in PORTRAIT_EYES.items():
        points = np.array([right, left, right + (0.5 + 2j) * (left - right), 2 * right - left])
        rows.append(",".join(map(str, [PORTRAITS / name, *points.view(float)])))
    (tmp_path / "faces.csv").write_text("\n".join(rows))
    return tmp_path


def test_named_points_change_sides_in_a_mirror(named):
    faces = SingleFaces(named, "train", cache=named / "cache")
    assert faces.names[6:] == ["chin", "right_ear", "left_ear"]
    batch = Sequences(faces, batch_size=16, seed=0, augmentation={"mirror": True})[0]
    right, left, *_, chin, right_ear, left_ear = (
        batch["points"][:, 0].double().numpy().view(complex)[..., 0].T
    )
    mirrored = np.isnan(right_ear)
    assert 0 < mirrored.sum() < len(mirrored)
    np.testing.assert_allclose(chin, right + (0.5 + 2j) * (left - right), atol=1e-3)
    np.testing.assert_allclose(right_ear[~mirrored], (2 * right - left)[~mirrored], atol=1e-3)
    np.testing.assert_allclose(left_ear[mirrored], (2 * left - right)[mirrored], atol=1e-3)


def test_the_localiser_learns_the_points_that_are_chosen(named, tiny_config):
    def loss(*overrides):
        short = f"data.root={named}", "steps=1", "steps_per_epoch=1"
        config = tiny_config("behnke", "network.points=3", *short, *overrides)
        return train(config, named / f"run{len(overrides)}")["val/loss"]

    # The third point is otherwise the nose, which is unlabelled and so costs nothing.
    assert loss("+data.names=[chin]") > 1.2 * loss()
    with pytest.raises(InputError, match=r"has no point ear, only .*chin, right_ear"):
        SingleFaces(named, "train", names=["ear"])
