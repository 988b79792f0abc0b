"""The same faces, as other tools lay them out."""

import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from facepyramid import InputError
from facepyramid.data.formats.checking import refuse_swapped_eyes
from facepyramid.data.formats.markup import BY_COUNT, POINTS, Markup
from facepyramid.data.formats.sets import read_set
from facepyramid.pose import LANDMARKS, MEAN_FACE

SIZE = np.array([400, 200])
SPLITS = "train", "val", "test"
FACES = st.lists(
    st.tuples(st.integers(40, 360), st.integers(40, 160), st.integers(8, 24)),
    min_size=1,
    max_size=3,
)


def write(folder, files):
    """A picture stands for None."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("L", tuple(SIZE)).save(path)
        else:
            text = content if isinstance(content, str) else json.dumps(content)
            path.write_bytes(text.encode())
    return folder


def face(x=100, y=100, size=20, side=2.5):
    """Its landmarks and its box, in our coordinates."""
    half = side * size / 2
    return complex(x, y) + size * MEAN_FACE, np.array([x - half, y - half, 2 * half, 2 * half])


def yolo_line(points, box, kind=0, flag=(2,)):
    shares = [(box[:2] + 0.5 + box[2:] / 2) / SIZE, box[2:] / SIZE]
    shares += [[*(np.add((each.real, each.imag), 0.5) / SIZE), *flag] for each in points]
    return " ".join(f"{number:g}" for number in [kind, *np.concatenate(shares)])


def annotation(points, box, kind=1, flag=2, **more):
    keypoints = [value for each in points for value in (each.real + 0.5, each.imag + 0.5, flag)]
    bbox = np.add(box, (0.5, 0.5, 0, 0)).tolist()
    return {
        "id": 1,
        "image_id": 1,
        "category_id": kind,
        "bbox": bbox,
        "keypoints": keypoints,
    } | more


def coco(annotations, *categories):
    return {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": n} | each for n, each in enumerate(categories, 1)],
        "annotations": annotations,
    }


def pts(points):
    lines = "".join(f"{each.real + 1} {each.imag + 1}\n" for each in points)
    return f"version: 1\nn_points:  {len(points)}\n{{\n{lines}}}\n"


def names(folder, split):
    return [each.path.stem for each in read_set(folder, split)]


@given(FACES, st.sampled_from([2, 3]), st.sampled_from(["\n", "\r\n", " \n\n"]), st.booleans())
def test_every_format_gives_the_same_faces(tmp_path_factory, drawn, width, end, has_bom):
    faces = [face(*each) for each in drawn]
    points, boxes = map(np.array, zip(*faces, strict=True))
    columns = [f"{name}_{axis}" for name in LANDMARKS for axis in "xy"]
    rows = [",".join(map(str, ["a.png", *own.view(float), *box])) for own, box in faces]
    category = {"name": "person", "keypoints": LANDMARKS}
    sets = {
        "table/faces.csv": "\n".join([f"image,{','.join(columns)},box_x,box_y,box_w,box_h", *rows]),
        "coco/faces.json": json.dumps(coco([annotation(*each) for each in faces], category)),
        "yolo/a.txt": "\n".join(yolo_line(*each, flag=[2] * (width - 2)) for each in faces),
        "yolo/data.yaml": f"names: [head]\nkpt_shape: [5, {width}]\nflip_idx: [1, 0, 2, 4, 3]",
        **{f"pts/a_{n}.pts": pts(own) for n, own in enumerate(points)},
    }
    saved = {name: "\ufeff" * has_bom + text.replace("\n", end) for name, text in sets.items()}
    kinds = "table", "coco", "yolo", "pts"
    root = write(tmp_path_factory.mktemp("sets"), saved | {f"{k}/a.png": None for k in kinds})
    for kind in kinds:
        (picture,) = read_set(root / kind)
        assert picture.path == root / kind / "a.png"
        np.testing.assert_allclose(picture.points(LANDMARKS), points, atol=0.01)
        expected = boxes * (np.nan if kind == "pts" else 1)
        np.testing.assert_allclose(picture.details["box"], expected, atol=0.01)


BOX = yolo_line([], face()[1])


@pytest.mark.parametrize(
    ("pictures", "labels", "files"),
    [
        (
            "images/{}",
            "labels/{}",
            {"faces.yaml": "path: /gone\ntrain: images/train\nval: [images/valid]\nnames: [a]"},
        ),
        (  # Roboflow
            "{}/images",
            "{}/labels",
            {"data.yaml": "train: ../train/images\nval: ../valid/images\ntest: ../test/images"},
        ),
        (  # CVAT
            "images/{}",
            "labels/{}",
            {
                "data.yaml": "path: .\ntrain: train.txt\nval: val.txt\nnames: [Face, hand]",
                "train.txt": "data/images/train/a.png\ndata/images/train/empty.png",
                "val.txt": "images\\valid\\b.png\r\n",
            },
        ),
        ("obj_{}_data", "obj_{}_data", {"obj.names": "face\nhand\n"}),  # Darknet
        ("images/{}", "labels/{}", {"notes.json": "{}"}),
    ],
)
def test_yolo_folders_as_tools_lay_them_out(tmp_path, pictures, labels, files):
    other = "\n1 0.5 0.5 0.1 0.1" * ("hand" in str(files))
    for split, name in (("train", "a"), ("valid", "b")):
        write(tmp_path / pictures.format(split), {f"{name}.png": None})
        write(tmp_path / labels.format(split), {f"{name}.txt": BOX + other})
    write(tmp_path, files | {f"{pictures.format('train')}/empty.png": None})
    write(tmp_path / pictures.format("train"), {".ipynb_checkpoints/a.png": None, "._a.png": ""})
    assert [names(tmp_path, split) for split in SPLITS] == [["a", "empty"], ["b"], []]
    boxed, empty = read_set(tmp_path, "train")
    np.testing.assert_allclose(boxed.details["box"], [face()[1]], atol=0.01)
    assert (np.isnan(boxed.faces).all(), len(empty.faces)) == (True, 0)


def test_yolos_shares_are_of_the_picture_as_it_is_shown(tmp_path):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("L", tuple(SIZE[::-1])).save(tmp_path / "a.jpg", exif=exif)
    (picture,) = read_set(write(tmp_path, {"a.txt": BOX}))
    np.testing.assert_allclose(picture.details["box"], [face()[1]], atol=0.01)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.txt": "0 100 100 50 50"}, "a.txt, line 1: give shares"),
        ({"a.txt": "face 0.5 0.5 0.1 0.1"}, "a.txt, line 1: expected numbers"),
        ({"a.txt": yolo_line(*face())}, "20 numbers, .* need a kpt_shape"),
        ({"a.txt": BOX, "data.yaml": "names: [cat, dog]"}, "no class is called face, only cat, d"),
        ({"a.txt": BOX, "data.yaml": "names: [person]"}, "no class is called face"),
        ({"a.txt": "1" + BOX[1:], "data.yaml": "names: [face]"}, "there is no class 1"),
        ({"data.yaml": "nc: 1\nkpt_shape: [4, 3]"}, "kpt_names must name the 4 points"),
        ({"data.yaml": "nc: 1\nkpt_shape: [5, 3]\nflip_idx: [0, 2, 1, 4, 3]"}, "flip_idx is not"),
        ({"data.yaml": "train: images"}, "train is images, which is not there"),
        ({"data.yaml": "names: [face"}, "not YAML"),
        ({"a.pts": pts(face()[0]).replace(" 5", " 68")}, "n_points is 68, but 5 follow"),
        ({"a.pts": pts(face()[0][:4])}, "but not among 4"),
        ({"a.pts": "1 2 3"}, "a.pts, line 1: expected x and y"),
        ({"b.pts": pts(face()[0])}, "b.pts: there is no picture"),
        ({"a.json": {"shapes": [], "imagePath": "a.png"}}, "a.json: not COCO.* YOLO .*BioID"),
        ({"a.json": [{"result": []}]}, "a.json: not COCO.* YOLO .*BioID"),
        ({"a.json": '{"faces": []}\n{"faces": []}'}, "a.json: not COCO.* YOLO .*BioID"),
        ({"a.json": coco([annotation([], face()[1])], {"name": "person"})}, "no class is called"),
        ({"faces.csv": "index,time,id\n0,0.0,1"}, "track --coco"),
        ({"faces.csv": "filename,xmin\na.png,1"}, "no header line .* YOLO .*BioID"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_set(write(tmp_path, files | {"a.png": None}))


def test_another_tools_archive_is_to_be_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "task.zip", "w") as archive:
        archive.writestr("data.yaml", "")
    with pytest.raises(InputError, match="unpack it"):
        read_set(tmp_path / "task.zip")


@pytest.mark.parametrize(
    ("labels", "picture"),
    [
        ("annotations/instances_val2017.json", "val2017/a.png"),
        ("annotations/instances_Validation.json", "images/Validation/a.png"),
        ("valid/_annotations.coco.json", "valid/a.png"),
    ],
)
def test_coco_boxes_without_points(tmp_path, labels, picture):
    box = face()[1]
    objects = [annotation([], box), annotation([], box, 2), annotation([], box, iscrowd=1)]
    write(tmp_path, {labels: coco(objects, {"name": "human face"}, {"name": "cat"}), picture: None})
    (read,) = read_set(tmp_path, "val")
    assert (read.path, read.details["ignore"].tolist()) == (tmp_path / picture, [0, 1])
    np.testing.assert_allclose(read.details["box"], [box, box])


@pytest.mark.parametrize("side", [1.05, 8])
def test_a_box_about_the_points_or_the_person_gives_way_to_the_faces_own(tmp_path, side):
    skeletons = [annotation(*face(x, side=side)) for x in (100, 300)]
    categories = {"name": "person", "keypoints": LANDMARKS}, {"name": "face"}
    file = coco([annotation([], face()[1], 2), *skeletons], *categories)
    (picture,) = read_set(write(tmp_path, {"a.json": file}))
    np.testing.assert_allclose(picture.details["box"], [face()[1], [np.nan] * 4])
    np.testing.assert_allclose(picture.points(LANDMARKS), [face(100)[0], face(300)[0]])


@pytest.mark.parametrize(("flags", "visibility"), [((2, 1), [1, 0]), ((1, 1), [np.nan] * 2)])
def test_a_point_is_hidden_only_in_a_set_that_flags_others_visible(tmp_path, flags, visibility):
    objects = [annotation(*face(), flag=flag) for flag in flags]
    file = coco(objects, {"name": "face", "keypoints": LANDMARKS})
    (picture,) = read_set(write(tmp_path, {"a.json": file}))
    np.testing.assert_array_equal(picture.details["visibility"][:, 0], visibility)


def test_sides_named_as_the_picture_has_them_are_refused_with_boxes_too(tmp_path):
    swapped = ["left_eye", "right_eye", "nose", "left_mouth", "right_mouth"]
    files = {"a.png": None, "a.txt": yolo_line(*face())}
    write(tmp_path, files | {"data.yaml": f"nc: 1\nkpt_shape: [5, 3]\nkpt_names: {swapped}"})
    with pytest.raises(InputError, match="eyes look swapped"):
        refuse_swapped_eyes(read_set(tmp_path))


def test_68_points_are_kept_and_give_the_eyes_and_the_mouth(tmp_path):
    points = np.arange(68) * (2 + 1j)
    write(tmp_path / "testset", {"a.png": None, "a.pts": pts(points)})
    (picture,) = read_set(tmp_path, "test")
    np.testing.assert_allclose(picture.faces, np.array([[38.5, 44.5, 30, 51, 48, 54]]) * (2 + 1j))
    np.testing.assert_allclose(picture.points(picture.markup.further), [points])


@pytest.mark.parametrize("markup", BY_COUNT.values(), ids=BY_COUNT)
def test_a_mirror_swaps_a_markups_eyes_and_mouth_corners(markup):
    points = list(np.random.default_rng(0).normal(size=len(markup.names)))
    mirrored = [points[markup.names.index(markup.twin(name))] for name in markup.names]
    seen = np.array(markup.arranged(mirrored))[[1, 0, 2, 3, 5, 4]]
    np.testing.assert_allclose(seen, markup.arranged(points)[: len(POINTS)])
    assert sorted(mirrored) == sorted(points)


def test_points_are_known_by_their_usual_spellings():
    markup = Markup.named(["RightEye", "eye left", "Nose-tip", "left_mouth_corner", "l_ear", "p7"])
    assert markup.names == ("right_eye", "left_eye", "nose", "mouth_left", "l_ear", "p7")
    assert list(map(markup.twin, ["l_ear", "chin", "p7"])) == ["r_ear", "chin", ""]


def table(folder, stems, frames=("",)):
    rows = [f"{stem}.png,{frame},9,9,30,9" for stem in stems for frame in frames]
    header = "image,frame,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
    return write(folder, {"faces.csv": "\n".join([header, *rows])})


@given(st.lists(st.integers(0, 10**6).map(str), min_size=2, max_size=60, unique=True), st.randoms())
def test_no_picture_that_was_trained_on_moves_to_val_as_a_set_grows(tmp_path_factory, stems, rng):
    folder = tmp_path_factory.getbasetemp()
    train, val = (names(table(folder / "first", stems), split) for split in SPLITS[:2])
    assert (sorted(train + val), bool(train and val)) == (sorted(stems), True)
    more = stems + [f"new{n}" for n in range(50)]
    rng.shuffle(more)
    later = names(table(folder / "moved", more), "val")
    assert len(set(later) & set(train)) <= (len(train) == 1)  # A lone one was there by need.


def test_a_tenth_is_set_aside_and_a_videos_frames_stay_together(tmp_path):
    assert 70 < len(names(table(tmp_path, range(1000)), "val")) < 130
    frames = [each.frame for each in read_set(table(tmp_path, ["a"], range(3000)), "val")]
    assert set(np.bincount(np.array(frames) // 100)) == {0, 100}


@pytest.mark.parametrize("subset", ["default", "Train"])
def test_cvats_only_subset_is_divided_as_the_same_pictures_are_elsewhere(tmp_path, subset):
    file = coco([annotation([], face()[1], image_id=n) for n in range(40)], {"name": "face"})
    file["images"] = [{"id": n, "file_name": f"{n}.jpg"} for n in range(40)]
    write(tmp_path / "cvat", {f"annotations/instances_{subset}.json": file})
    assert names(tmp_path / "cvat", "val") == names(table(tmp_path / "table", range(40)), "val")
    assert len(names(tmp_path / "cvat", "train") + names(tmp_path / "cvat", "val")) == 40
