import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facepyramid import InputError
from facepyramid.data.formats.checking import faults, faults_of_the_whole
from facepyramid.data.formats.labels import read_backgrounds, read_faces_csv

HEADER = "image,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y,nose_x,nose_y"
CLEAN = (
    f"{HEADER}\na.png,train,10.5,20,30,20.25,,\nb.png,val,1,2,3,4,2,5\na.png,train,5,6,7,8,6,9\n"
)


def read(folder, text, split=None):
    (folder / "faces.csv").write_bytes(text.encode())
    return read_faces_csv(folder / "faces.csv", split)


def test_faces_are_grouped_by_picture_within_a_split(tmp_path):
    (picture,) = read(tmp_path, CLEAN, "train")
    assert picture.path == tmp_path / "a.png"
    assert picture.faces[:, :2].tolist() == [[10.5 + 20j, 30 + 20.25j], [5 + 6j, 7 + 8j]]
    assert np.isnan(picture.faces[:, 2]).tolist() == [True, False]


@given(
    x=st.integers(1000, 900_000).map(lambda n: n / 100),
    delimiter=st.sampled_from(",;\t"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    start=st.sampled_from(["", "\ufeff", "My labels\n\n", "sep=;\n"]),
    upper=st.booleans(),
)
def test_a_spreadsheets_file_reads_the_same(tmp_path_factory, x, delimiter, ending, start, upper):
    text = f"{HEADER.upper() if upper else HEADER}\n,,,,,,,\na,Train,{x},2,3,4,,\n\n"
    if delimiter != ",":
        text = text.replace(",", delimiter).replace(".", ",")
    (picture,) = read(
        tmp_path_factory.mktemp("labels"), (start + text).replace("\n", ending), "train"
    )
    assert picture.faces[:, :2].tolist() == [[x + 2j, 3 + 4j]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,train,1,2,x,4,,", "left_eye is"),
        ("a,train,1,2,nan,4,,", "left_eye is"),
        ('a,train,1,2,"1,234",4,,', "left_eye is"),
        ("a,train,1,2,3,4,5,", "nose is"),
        ("a,train,1,,3,4,,", "right_eye_y is empty"),
        ("a,train,1,2,1,2,,", "both eyes"),
        ("a,train,0.3,0.4,0.6,0.4,,", "both eyes lie within one pixel: give pixels"),
        ("a,dev,1,2,3,4,,", "split is 'dev'"),
        ("a,train,1,5,2,5,3,5,4,5", "10 cells under 8"),
        ("a,train,1,2,3", "5 cells under 8"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"faces.csv, line 3: {cause}"):
        read(tmp_path, f"{HEADER}\n\n{row}\n")


BOXED = "image,split,box_x,box_y,box_w,box_h,confidence,yaw,right_eye_x,right_eye_y"


def test_a_face_may_have_only_a_box_and_a_picture_no_face(tmp_path):
    face, empty = read(tmp_path, f"{BOXED}\na,train,1,2,30,40,0.5,-20,,\nb,train,,,,,,,,\n")
    assert face.details["box"].tolist() == [[1, 2, 30, 40]]
    assert (face.details["confidence"], face.details["head_pose"][0, 0]) == (0.5, -20)
    assert np.isnan(face.faces).all()
    assert (empty.faces.shape, len(empty.details)) == ((0, 6), 0)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1,2,30,,,,,", "a box needs"),
        ("1,2,30,0,,,,", "a box needs"),
        ("0.1,0.2,0.3,0.4,,,,", "the box lies within one pixel"),
        ("1,2,30,40,85,,,", "confidence is 85, not from 0 to 1"),
        ("1,2,30,40,,left,,", "yaw is 'left'"),
        (",,,,,,5,6", "a face needs both eyes or a box"),
    ],
)
def test_a_bad_box_or_detail_is_named(tmp_path, cells, cause):
    with pytest.raises(InputError, match=f"line 2: {cause}"):
        read(tmp_path, f"{BOXED}\na,train,{cells}\n")


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(InputError, match="no column left_eye_y"):
        read(tmp_path, CLEAN.replace("left_eye_y", "other"))


def test_unread_columns_shared_pictures_and_doubled_rows_are_faults(tmp_path):
    Image.new("L", (40, 40)).save(tmp_path / "a.png")
    row = "a.png,{},10,20,30,20,20,30\n"
    rows = "".join(map(row.format, ("train", "train", "test")))
    header = HEADER.replace("nose_x,nose_y", "chin_x,nose_tip_visibility")
    (picture,) = read(tmp_path, f"{header}\n{rows}", "train")
    splits = {split: read_faces_csv(tmp_path / "faces.csv", split) for split in ("train", "test")}
    x, _, shared = faults_of_the_whole(tmp_path, splits)
    assert "the column chin_x is not read" in x
    assert shared.endswith("a.png: is in both train and test")
    assert list(faults(picture)) == [f"{picture.path}, face 2: repeats face 1"]


def test_backgrounds_ending_in_zero_are_val(tmp_path):
    for name in ("a_10.png", "a_11.PNG", "notes_0.txt"):
        (tmp_path / name).touch()
    names = {
        s: [each.path.name for each in read_backgrounds(tmp_path, s)] for s in ("train", "val")
    }
    assert names == {"train": ["a_11.PNG"], "val": ["a_10.png"]}
