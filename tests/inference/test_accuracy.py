"""The default model's accuracy on the test sets must not slip."""

from collections import Counter

import pytest

import facepyramid
from facepyramid.data.bioid import read_bioid
from facepyramid.data.labels import read_faces_csv
from facepyramid.evaluation.stills import score


def scored(pictures, **options):
    detector = facepyramid.Detector(**options)
    found = ([face.points for face in detector(each.path)] for each in pictures)
    return score(found, [each.faces for each in pictures])


@pytest.mark.parametrize("min_eye_distance", [None, 24])
def test_bioid(shared_data, min_eye_distance):
    result = scored(read_bioid(shared_data / "bioid"), min_eye_distance=min_eye_distance)
    assert len(result.errors) == 1521
    assert result.within(0.05) >= 0.90
    assert result.within(0.25) >= 0.998


def test_cmu(shared_data):
    result = scored(read_faces_csv(shared_data / "cmu" / "faces.csv"))
    assert result.found >= 0.90
    assert result.false_faces <= 18


def test_three_people_are_followed(shared_data):
    frames = list(facepyramid.track(shared_data / "clips" / "three_people.avi"))
    frames_by_id = Counter(face.id for frame in frames for face in frame.faces)
    assert [count > len(frames) / 2 for _, count in frames_by_id.most_common(3)] == [True] * 3
