import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from facepyramid import Face
from facepyramid.media.images.canvas import Canvas, VideoColour
from facepyramid.media.images.crops import ARCFACE_LANDMARKS, aligned_crop
from facepyramid.media.output.overlay import annotated, draw
from facepyramid.media.output.results import Coco, Csv, Finding
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video

PLAIN = Face((70 + 80j, 130 + 80j, 100 + 110j, 75 + 140j, 125 + 140j), 0.9, (40, 40, 120, 130))
FULL = replace(
    PLAIN,
    **{"id": 3, "yaw": 40.0, "pitch": -5.0, "eye_openness": (0.1, 0.9), "quality": 0.7},
    visibility=np.array([0.9, 0.4, 0.8, 0.5, 0.2]),
    predicted=True,
)
BLACK = np.zeros((200, 200, 3), np.uint8)


def written(kind):
    results = kind(stream := io.StringIO())
    results.add(Finding({"image": "a.jpg"}, (200, 200), [FULL, PLAIN], Path("a.jpg")))
    results.finish()
    return stream.getvalue()


def test_csv_ends_with_what_the_model_can_tell():
    header, full, plain = (row[18:] for row in csv.reader(written(Csv).splitlines()))
    assert list(zip(header, map(float, full), strict=True)) == [
        *{"yaw": 40, "pitch": -5, "right_eye_openness": 0.1, "left_eye_openness": 0.9}.items(),
        *{"right_eye_visibility": 0.9, "left_eye_visibility": 0.4, "nose_visibility": 0.8}.items(),
        *{"mouth_right_visibility": 0.5, "mouth_left_visibility": 0.2}.items(),
        *{"quality": 0.7, "predicted": 1}.items(),
    ]
    assert plain == [""] * 10 + ["0"]


def test_coco_marks_hidden_points():
    full, plain = json.loads(written(Coco))["annotations"]
    assert (full["keypoints"][2::3], plain["keypoints"][2::3]) == ([2, 1, 2, 2, 1], [2] * 5)
    assert (full["attributes"]["yaw"], full["attributes"]["track_id"]) == (40, 3)
    assert "yaw" not in plain["attributes"]


def test_the_overlay_shows_what_is_hidden_shut_turned_and_predicted():
    plain, full = (annotated(BLACK, [face]).max(2) > 100 for face in (PLAIN, FULL))
    # The box's side, the left eye's middle, beside the right eye, and right of the nose.
    rows, columns = [105, 80, 80, 112], [40, 130, 76, 125]
    assert plain[rows, columns].tolist() == [True, True, False, False]
    assert full[rows, columns].tolist() == [False, False, True, True]


@pytest.mark.parametrize("colour", [VideoColour(), VideoColour(1, 2), VideoColour(9, 1, 9, 16)])
def test_drawing_on_a_videos_planes_gives_the_colours_of_drawing_on_rgb(tmp_path, colour):
    dtype = np.uint16 if colour.color_trc == 16 else np.uint8
    canvas = Canvas([np.zeros((n, n), dtype) for n in (200, 100, 100)], colour)
    for plane, (level,) in zip(canvas.planes, canvas.levels(ground := (200, 40, 90)), strict=True):
        plane[:] = round(level)
    with write_video(tmp_path / "a.mp4", settings={"crf": "1"}) as writer:
        writer.write(draw(canvas, [PLAIN]), 0)
    drawn = next(read_video(tmp_path / "a.mp4")).rgb()
    expected = annotated(BLACK + np.uint8(ground), [PLAIN]).astype(int)
    np.testing.assert_allclose(drawn[190, 190], ground, atol=3)
    is_ink = (expected != ground).any(2)
    assert np.abs(drawn - expected)[is_ink].mean() < np.abs(ground - expected)[is_ink].mean() / 3


@pytest.mark.parametrize(
    ("size", "margin", "zoom", "shift"),
    [
        (112, 0, 1, 0),
        (224, 0, 2, 0),
        (128, 0, 1, 8),
        (256, 0, 2, 16),
        (512, 0, 4, 32),
        (224, 0.5, 1, 55.75 + 55.75j),
    ],
)
def test_crops_follow_insightfaces_templates(size, margin, zoom, shift):
    """Each pixel of the picture holds its own coordinates."""
    y, x = np.indices((250, 250), np.uint8)
    crop = aligned_crop(np.dstack([x, y, x]), ARCFACE_LANDMARKS + 70 + 70j, size, margin)
    for landmark in ARCFACE_LANDMARKS:
        place = landmark * zoom + shift
        found = crop[round(place.imag), round(place.real), :2]
        np.testing.assert_allclose(found, (landmark.real + 70, landmark.imag + 70), atol=1)
