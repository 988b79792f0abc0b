import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepyramid import InputError
from facepyramid.data.formats.checking import eyes_look_swapped
from facepyramid.data.formats.sets import read_set
from facepyramid.pose import MEAN_FACE

NAMES = ["nose", "Left Eye", "right-eye", "left_ear"]


def write(folder, *keypoints, subset="Validation", names=NAMES):
    (folder / "images" / subset).mkdir(parents=True, exist_ok=True)
    (folder / "annotations").mkdir(exist_ok=True)
    coco = {
        "categories": [{"id": 1, "name": "face", "keypoints": names}, {"id": 2, "name": "cat"}],
        "images": [{"id": 7, "file_name": "a.jpg"}, {"id": 8, "file_name": "empty.jpg"}],
        "annotations": [
            {"id": 0, "image_id": 7, "category_id": 2},
            *({"id": 3, "image_id": 7, "category_id": 1, "keypoints": k} for k in keypoints),
        ],
    }
    path = folder / "annotations" / f"person_keypoints_{subset}.json"
    path.write_text(json.dumps(coco))
    return path


def test_a_cvat_export_is_read_by_name_subset_and_pixel_centre(tmp_path):
    profile = [5, 5, 2, 4, 4, 2, 9, 9, 0, 1, 1, 2]
    write(tmp_path, [9, 9, 0, 30.5, 11.5, 2, 10.5, 10.5, 1, 1, 1, 2], profile)
    write(tmp_path, subset="Train")
    face, empty = read_set(tmp_path, "val")
    assert face.path == tmp_path / "images" / "Validation" / "a.jpg"
    np.testing.assert_array_equal(face.faces, [[10 + 10j, 30 + 11j] + [np.nan] * 4, [np.nan] * 6])
    # A face with an unlabelled eye is no background.
    assert face.details["ignore"].tolist() == [0, 1]
    x, y, width, height = face.details["box"][1]
    assert x < 3.5 < 4.5 < x + width
    assert y < 3.5 < 4.5 < y + height
    assert empty.faces.shape == (0, 6)
    assert [len(read_set(tmp_path, split)) for split in ("train", "test", None)] == [2, 0, 4]


def test_what_is_wrong_with_a_coco_file_is_named(tmp_path):
    for arguments, names, cause in (
        ([[1, 2, 2]], NAMES, "annotation 3: expected the numbers .* for each of 4"),
        ([["1", None, 2] * 4], NAMES, "annotation 3: expected the numbers"),
        ([[1, 2, 2] * 4], NAMES, "annotation 3: both eyes are at the same place"),
        ([], ["1", "2"], "no category has the keypoints right_eye and left_eye"),
    ):
        with pytest.raises(InputError, match=cause):
            read_set(path := write(tmp_path, *arguments, names=names))
    for text, cause in (("{}", "'categories' is missing"), ("{", "line 1 column 2")):
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            read_set(path)
    with pytest.raises(InputError, match=r"images: holds no faces\.csv"):
        read_set(tmp_path / "images")


@given(st.floats(-np.pi, np.pi))
def test_swapped_eyes_are_told_from_any_roll_by_the_mouth(roll):
    face = 50 * np.exp(1j * roll) * MEAN_FACE[[0, 1, 2, 2, 3, 4]]
    assert not eyes_look_swapped(face)
    assert eyes_look_swapped(face[[1, 0, 2, 3, 4, 5]])
