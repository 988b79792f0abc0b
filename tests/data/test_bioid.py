import shutil

import numpy as np
import pytest
from PIL import Image

from facepyramid import InputError
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.single_faces import SingleFaces


@pytest.fixture
def folder(tmp_path):
    """Nine PGM pictures, of which the last two are the same."""
    folder = tmp_path / "outer" / "BioID"
    folder.mkdir(parents=True)
    for n in range(9):
        Image.fromarray(np.full((6, 8), min(n, 7), np.uint8)).save(folder / f"BioID_{n:04}.pgm")
        (folder / f"BioID_{n:04}.eye").write_bytes(
            b"#LX\tLY\tRX\tRY\r\n20%d\t101\t150\t100\r\n" % n
        )
    (folder / "description.txt").write_text("About the database")
    return folder


def names(source, split):
    return [each.path.stem for each in read_bioid(source, split)]


def test_the_left_eye_is_listed_first(folder):
    assert read_bioid(folder)[0].faces[0, :2].tolist() == [150 + 100j, 200 + 101j]


@pytest.mark.parametrize("wrapped", [False, True])
def test_the_zip_reads_as_the_folder_does(folder, tmp_path, wrapped):
    archive = tmp_path / "bioid.zip"
    shutil.make_archive(archive.with_suffix(""), "zip", folder.parent if wrapped else folder)
    assert names(archive, "test") == names(folder, "test")
    for packed, plain in zip(read_bioid(archive), read_bioid(folder), strict=True):
        np.testing.assert_array_equal(packed.pixels(), plain.pixels())
        np.testing.assert_array_equal(packed.faces, plain.faces)


def test_the_drawn_split_is_a_third_and_keeps_twins_in_train(folder):
    train, test = names(folder, "train"), names(folder, "test")
    assert (len(train), len(test), len({*train, *test})) == (6, 3, 9)
    assert {"BioID_0007", "BioID_0008"} <= set(train)


def test_a_split_file_decides(folder):
    rows = [f"BioID_{n:04}.pgm;{'Test' if n == 8 else 'train'}" for n in range(9)]
    (folder / "split.csv").write_text("\n".join(["Image;Split", *rows]), "utf-8-sig")
    assert names(folder, "test") == ["BioID_0008"]
    for lines, cause in (
        (rows[1:], "no line for BioID_0000"),
        ([*rows, "BioID_0008;train"], "line 11: BioID_0008 is in both"),
        (["BioID_0000;val"], "line 2: split is 'val'"),
    ):
        (folder / "split.csv").write_text("\n".join(["image;split", *lines]))
        with pytest.raises(InputError, match=cause):
            names(folder, "test")


def test_what_cannot_be_read_is_named(folder):
    with pytest.raises(InputError, match=r"description\.txt: File is not a zip"):
        read_bioid(folder / "description.txt")
    (folder / "BioID_0003.eye").unlink()
    with pytest.raises(InputError, match=r"no BioID_0003\.eye beside it"):
        read_bioid(folder)


def test_held_out_pictures_come_from_train_and_leave_it(folder, tmp_path):
    def left_eyes(split, held_out):
        return set(SingleFaces(str(folder), split, held_out, cache=tmp_path).points[:, 1])

    assert len(left_eyes("val", 2)) == 2
    assert left_eyes("train", 2) == left_eyes("train", 0) - left_eyes("val", 2)
    assert left_eyes("val", 0) == left_eyes("test", 0)


def test_without_its_split_file_bioid_is_divided_the_same_way(shared_data, tmp_path):
    for path in (shared_data / "bioid").glob("BioID_*"):
        (tmp_path / path.name).symlink_to(path.absolute())
    assert len(names(tmp_path, "test")) == 521
    assert names(tmp_path, "test") == names(shared_data / "bioid", "test")
