"""The default model's accuracy on the test sets must not slip."""

from collections import Counter

import pytest

import facepyramid
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.formats.labels import read_boxes, read_faces_csv
from facepyramid.data.formats.wider import LEVELS, read_wider
from facepyramid.evaluation import boxes
from facepyramid.evaluation.clips import score_boxes
from facepyramid.evaluation.stills import score


def scored(pictures, **options):
    detector = facepyramid.Detector(**options)
    found = ([face.points for face in detector(each.path)] for each in pictures)
    return score(found, [each.faces for each in pictures])


@pytest.mark.parametrize("min_eye_distance", [None, 24])
def test_bioid(shared_data, min_eye_distance):
    result = scored(read_bioid(shared_data / "bioid"), min_eye_distance=min_eye_distance)
    assert len(result.errors) == 1521
    assert result.within(0.025) >= 0.465
    assert result.within(0.05) >= 0.91
    assert result.within(0.1) >= 0.992
    assert result.within(0.25) >= 0.998
    assert result.false_faces <= 22


def test_cmu(shared_data):
    result = scored(read_faces_csv(shared_data / "cmu" / "faces.csv"))
    assert result.found >= 0.93
    assert result.false_faces <= 30


def tracked(shared_data, name):
    (path,) = shared_data.glob(f"clips/{name}.[ma]*")
    frames = [frame.faces for frame in facepyramid.track(path)]
    return frames, {face.id for faces in frames for face in faces}


@pytest.mark.parametrize(
    ("name", "held", "most_ids"),
    [("david", 0.98, 2), ("faceocc2", 0.97, 2), ("girl", 0.83, 6), ("jumping", 0.94, 2)],
)
def test_labelled_clips_are_held(shared_data, name, held, most_ids):
    frames, ids = tracked(shared_data, name)
    assert score_boxes(frames, read_boxes(shared_data / "clips" / f"{name}.csv")).held >= held
    assert len(ids) <= most_ids


def test_three_people_are_followed(shared_data):
    frames, ids = tracked(shared_data, "three_people")
    assert sum(len(faces) == 3 for faces in frames) >= 0.97 * len(frames)
    assert len(ids) <= 4
    frames_by_id = Counter(face.id for faces in frames for face in faces)
    assert [count > len(frames) / 2 for _, count in frames_by_id.most_common(3)] == [True] * 3


def test_a_clip_without_faces_has_no_track(shared_data):
    assert tracked(shared_data, "no_faces")[1] == set()


def test_wider_face(shared_data):
    detector = facepyramid.Detector(min_confidence=boxes.LOW_CONFIDENCE)
    pictures = read_wider(shared_data / "wider")
    assert len(pictures) == 202
    matches = [boxes.Matches.of(boxes.Detections.of(detector(p.path)), p.boxes) for p in pictures]
    found = {
        level: boxes.average_precision(matches, [each.levels[level] for each in pictures])
        for level in LEVELS
    }
    assert found["easy"] >= 0.83
    assert found["medium"] >= 0.785
    assert found["hard"] >= 0.58
