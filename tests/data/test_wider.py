"""The files are made here, to WIDER FACE's layout."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from scipy.io import savemat

from facepyramid import InputError
from facepyramid.cli import main
from facepyramid.data.formats.originals import prepare
from facepyramid.data.formats.sets import read_set
from facepyramid.data.formats.wider import read_box_file, read_point_file, read_wider
from facepyramid.data.synthetic.motion import PORTRAITS

BOXES = """0--Parade/astronaut.jpg
2
176 62 98 116 0 0 0 0 0 0 
400 400 30 40 2 0 0 0 1 1 
0--Parade/absent.jpg
0
0 0 0 0 0 0 0 0 0 0 
0--Parade/grace_hopper.jpg
1
172 112 184 220 0 0 0 0 0 0 
"""  # noqa: W291
POINTS = f"""# 0--Parade/astronaut.jpg
176 62 98 116 204 101.5 0 247 104 0 225 127 1 202 142 0 244 145 0 0.9
400 400 30 40 {"-1 " * 16}
"""


def cells(*items):
    column = np.empty((len(items), 1), object)
    for row, item in zip(column, items, strict=True):
        row[0] = item
    return column


@pytest.fixture
def wider(tmp_path):
    folder = tmp_path / "wider"
    (folder / "wider_face_split").mkdir(parents=True)
    for split in ("train", "val"):
        shutil.copytree(PORTRAITS, folder / f"WIDER_{split}" / "images" / "0--Parade")
        (folder / "wider_face_split" / f"wider_face_{split}_bbx_gt.txt").write_text(BOXES)
    (folder / "train_landmarks.txt").write_text(POINTS)
    names = cells(cells("grace_hopper", "absent", "astronaut"))
    for level, counted in {"easy": [], "medium": [1], "hard": [1, 2]}.items():
        lists = cells(cells(*(np.reshape(each, (-1, 1)) for each in ([1], [], counted))))
        savemat(folder / f"wider_{level}_val.mat", {"file_list": names, "gt_list": lists})
    return folder


def test_the_pictures_that_are_there_are_read_with_their_levels(wider):
    astronaut, hopper = read_wider(wider)
    assert astronaut.boxes.tolist() == [[175.5, 61.5, 98, 116], [399.5, 399.5, 30, 40]]
    assert [astronaut.attributes[name][1] for name in ("blur", "invalid", "pose")] == [2, 0, 1]
    assert [each.tolist() for each in astronaut.levels.values()] == [[0, 0], [1, 0], [1, 1]]
    assert hopper.levels["easy"].tolist() == [True]


def test_points_are_read_from_pixel_centres_or_left_unlabelled(wider):
    boxes, points = read_point_file(wider / "train_landmarks.txt")["0--Parade/astronaut.jpg"]
    assert boxes[0].tolist() == [175.5, 61.5, 98, 116]
    assert points[0, [0, 2]].tolist() == [203.5 + 101j, 224.5 + 126.5j]
    assert np.isnan(points[1]).all()


@given(
    st.lists(st.lists(st.tuples(*[st.integers(0, 2000)] * 4), max_size=3), max_size=4),
    st.sampled_from(["\n", " \r\n", "\n\n"]),
    st.sampled_from([" ", "\t", "  "]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_boxes_read_back_however_they_were_saved(tmp_path_factory, pictures, end, gap, encoding):
    lines = []
    for n, boxes in enumerate(pictures):
        rows = (gap.join(map(str, [*box, *[0] * 6])) for box in boxes or [[0] * 4])
        lines += [f"an event\\{n}.jpg", str(len(boxes)), *rows]
    path = tmp_path_factory.getbasetemp() / "boxes.txt"
    path.write_bytes(end.join(lines).encode(encoding))
    read = read_box_file(path, path.parent)
    assert [each.name for each in read] == [f"an event/{n}.jpg" for n in range(len(pictures))]
    assert [list(map(tuple, np.add(each.boxes, (0.5, 0.5, 0, 0)))) for each in read] == pictures


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("wider_face_val_bbx_gt.txt", BOXES[:-30], "ends before a box and 6 attributes"),
        ("wider_face_val_bbx_gt.txt", BOXES.replace("\n2\n", "\n3\n"), "line 5: expected a box"),
        ("wider_face_val_bbx_gt.txt", BOXES.replace("0--", "1--"), "holds none of the pictures"),
        ("wider_hard_val.mat", "<html>", "not a whole ground-truth file"),
        ("wider_hard_val.mat", None, "unpack WIDER FACE's eval_tools.zip"),
    ],
)
def test_a_fault_is_named(wider, name, content, cause):
    (path,) = wider.rglob(name)
    path.write_text(content) if content else path.unlink()
    with pytest.raises(InputError, match=cause):
        read_wider(wider)


def test_evaluate_scores_each_level_of_a_listed_part(wider, capfd):
    (wider / "part.txt").write_text("0--Parade\\astronaut.jpg\r\n0--Parade/absent.jpg\r\n")
    assert main(["evaluate", str(wider), "--only", str(wider / "part.txt"), "--json", "-"]) == 0
    measures = json.loads(capfd.readouterr().out)
    expected = {"pictures": 1, "ap_easy": 0, "ap_medium": 1, "ap_hard": 0.5, "false_faces": 0}
    assert measures.items() >= expected.items()


def test_it_is_a_training_set_whose_val_part_is_kept_for_testing(wider):
    labels = wider / "wider_face_split" / "wider_face_train_bbx_gt.txt"
    labels.write_text(BOXES.replace("2 0 0 0 1 1", "2 0 0 1 1 1"))
    train, val, test = (read_set(wider, split) for split in ("train", "val", "test"))
    astronaut, hopper = sorted(train + val, key=lambda each: each.path)
    assert (len(val), {each.path.parts[-4] for each in train + val}) == (1, {"WIDER_train"})
    assert [each.path.parts[-4] for each in test] == ["WIDER_val"] * 2
    assert astronaut.faces[0, [0, 3]].tolist() == [203.5 + 101j, 222.5 + 143j]
    assert astronaut.details["ignore"].tolist() == [0, 1]
    assert hopper.details["box"].tolist() == [[171.5, 111.5, 184, 220]]


def test_prepare_joins_boxes_and_points_and_keeps_the_stored_pixels(wider, tmp_path):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save(wider / "WIDER_train/images/0--Parade/absent.jpg", exif=exif)
    labels = wider / "wider_face_split" / "wider_face_train_bbx_gt.txt"
    labels.write_text(BOXES.replace("2 0 0 0 1 1", "2 0 0 1 1 1"))
    (line,) = prepare([wider], tmp_path / "data")
    assert line.endswith("wider: 3 pictures, 3 faces")
    astronaut, faceless, hopper = read_set(tmp_path / "data" / "wider")
    assert astronaut.path.read_bytes() == (PORTRAITS / "astronaut.jpg").read_bytes()
    assert astronaut.faces[0, [0, 3]].tolist() == [203.5 + 101j, 222.5 + 143j]
    assert astronaut.details["box"][0].tolist() == [175.5, 61.5, 98, 116]
    assert astronaut.details["ignore"].tolist() == [0, 1]
    assert (faceless.pixels().shape[:2], len(faceless.faces)) == ((20, 40), 0)
    assert np.isnan(hopper.faces).all()
