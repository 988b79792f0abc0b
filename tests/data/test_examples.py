"""The labels of augmented examples must stay on the features that they name."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facepyramid.data.augment.cutting import DeviceCutter
from facepyramid.data.augment.photometry import Degraded
from facepyramid.data.augment.turning import Turning
from facepyramid.data.augment.views import Views
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.datasets.examples import Crops
from facepyramid.data.datasets.patches import EyePatches, FacePatches
from facepyramid.data.datasets.scenes import Scenes
from facepyramid.data.datasets.targets import cell_targets
from facepyramid.data.synthetic.portrait_corpus import PortraitCorpus
from facepyramid.pose import MEAN_FACE, Pose, cell_pose

POSE = Pose.of(40, 0.2, 150, 140)


@pytest.fixture
def clean_pictures(monkeypatch):
    monkeypatch.setattr(Crops, "degraded", lambda _, rng, pixels: Degraded(pixels, 0))
    monkeypatch.setattr(
        "facepyramid.data.datasets.examples.backlight", lambda _, pixels, *at: pixels
    )
    monkeypatch.setattr("facepyramid.data.datasets.patches._CUT_BY_EDGE", 0)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """One black picture with a white disc on each eye."""
    root = tmp_path_factory.mktemp("dots")
    eyes = [POSE.place(point) for point in MEAN_FACE[:2]]
    grid = np.arange(300) + 1j * np.arange(300)[:, None]
    for name, lit in (("dots", abs(grid[..., None] - eyes).min(2) < 9), ("empty", grid.real < 0)):
        (root / name).mkdir()
        Image.fromarray(lit.astype(np.uint8) * 255).save(root / name / "1.png")
    (root / "dots" / "faces.csv").write_text(
        "image,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
        f"1.png,train,{eyes[0].real},{eyes[0].imag},{eyes[1].real},{eyes[1].imag}\n"
    )
    return Corpus(root, {"dots": {}}, "empty", root / "cache", "train")


def share_lit(pictures, points):
    """Of the points (N, k) that lie inside their picture."""
    x, y = points.real.round().astype(int), points.imag.round().astype(int)
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < pictures.shape[1])
    return np.mean(pictures.numpy()[np.nonzero(inside)[0], y[inside], x[inside]] > 100)


@pytest.mark.usefixtures("clean_pictures")
def test_face_patches_label_the_eyes_and_the_misalignment(corpus):
    batch = FacePatches(corpus, 128, 0, size=32, span=3, occluded=0, blur=1)[0]
    batch = {name: each[~batch["misalignment"][:, 0].isnan()] for name, each in batch.items()}
    eyes = batch["landmarks"].numpy().view(np.complex64)[:, :2] + MEAN_FACE[:2]
    assert len(eyes) > 50
    assert share_lit(batch["patches"], eyes * 32 / 3 + 15.5 + 15.5j) == 1
    aligned = [Pose(0, 1).moved(z).place(MEAN_FACE[:2]) for z in batch["misalignment"].tolist()]
    # A view is a little stretched and sheared, which no pose can be. It may be mirrored too.
    assert abs(aligned - eyes).max() < 0.2
    assert np.median(abs(aligned - eyes)) < 0.05


@pytest.mark.usefixtures("clean_pictures")
def test_eye_patches_label_the_pupil(corpus):
    batch = EyePatches(corpus, 64, 0, size=32, span=1.0, occluded=0, blur=1)[0]
    weights = batch["patches"].numpy() / 255
    centroids = (weights * (np.arange(32) + 1j * np.arange(32)[:, None])).sum((1, 2)) / weights.sum(
        (1, 2)
    )
    labels = torch.view_as_complex(batch["pupil"]).numpy() * 32 + 15.5 + 15.5j
    assert np.median(abs(centroids - labels)) < 0.1


@pytest.mark.usefixtures("clean_pictures")
def test_scenes_label_every_face(corpus):
    batch = Scenes(corpus, 16, 0, size=96, faceless=0, occluded=0, blur=1)[0]
    poses = batch["poses"].where(batch["sure"][..., None] == 1, -999)
    scale, roll, x, y = poses.numpy().transpose(2, 0, 1)
    eyes = x + 1j * y + scale * np.exp(1j * roll) * MEAN_FACE[0]
    assert share_lit(batch["pictures"], np.where(scale > 0, eyes, -9)) > 0.93


KINDS = {
    "faces": lambda corpus: FacePatches(corpus, 64, 0, 32, occluded=0.5, blur=1, span=3),
    "eyes": lambda corpus: EyePatches(corpus, 64, 0, 32, 0.5, 1, 0.7),
    "scenes": lambda corpus: Scenes(corpus, 8, 0, 48, occluded=0.5, blur=1, faceless=0.3),
}
NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def pixels_of(examples):
    batch = examples[0]
    return batch["patches" if "patches" in batch else "pictures"]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)])
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_a_device_makes_the_examples_that_opencv_does(kind, channels, device, tmp_path):
    examples = KINDS[kind](PortraitCorpus(tmp_path, "train", channels))
    expected = pixels_of(examples)
    assert expected.ndim == (3 if channels == 1 else 4)
    examples.cutter = DeviceCutter(examples.corpus, torch.device(device))
    with torch.autocast(device):  # as within a training step
        difference = (pixels_of(examples).cpu().float() - expected).abs()
    assert difference.mean() < 0.1 < expected.float().std()
    examples.move_to(torch.device("meta"))  # It refuses to mix with tensors left on the CPU.
    assert pixels_of(examples).is_meta


@pytest.fixture(scope="module")
def boxed(tmp_path_factory):
    """A sure face with every label, a bare box, a doubtful one and a region to ignore."""
    root = tmp_path_factory.mktemp("boxed")
    Image.new("RGB", (800, 200), "white").save(root / "1.png")
    (root / "faces.csv").write_text(
        "image,split,box_x,box_y,box_w,box_h,confidence,ignore,yaw,right_eye_visibility,"
        "left_eye_visibility,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
        "1.png,train,660,50,80,100,,1,,,,,,,\n"
        "1.png,train,60,50,80,100,,,30,1,0.25,82,88,118,88\n"
        "1.png,train,260,50,80,100,,,,,,,,,\n"
        "1.png,train,460,50,80,100,0.3,,,,,,,,\n"
    )
    return Corpus(root, {".": {"complete": True}}, None, root / "cache", "train", 3)


def labels_at(corpus, centres, right=1, down=1j, occluded=0):
    centres, unit = np.array(centres), 0.4 * np.sqrt(8000)
    frames = (np.full(len(centres), unit * each, complex) for each in (right, down))
    examples = FacePatches(corpus, 1, 0, 48, occluded, blur=1, span=5)
    return examples.render(
        np.random.default_rng(0), Views(0 * centres.real.astype(int), centres, *frames)
    )


def test_no_face_is_taught_as_background(boxed):
    labels = labels_at(
        boxed, [100 + 100j, 300 + 100j, 500 + 100j, 700 + 100j, 200 + 100j, 150 + 100j]
    )
    np.testing.assert_allclose(labels["face"], [1, 1, 0.3, np.nan, 0, np.nan])
    # A bare box has no roll, and only a sure face says where it is.
    expected = [[0, 0, 0, 0], [0, np.nan, 0, 0], *[[np.nan] * 4] * 3, [0, 0, -1.4, 0]]
    np.testing.assert_allclose(labels["misalignment"], expected, atol=0.01)
    np.testing.assert_allclose(labels["log_aspect"][:2], np.log(1.25), atol=1e-5)
    assert labels_at(boxed, [100 + 100j], right=-1, down=-1j)["face"].item() == 0


def test_a_mirror_swaps_the_sides_of_every_label(boxed):
    plain, mirrored = (labels_at(boxed, [100 + 100j], right) for right in (1, -1))
    assert plain["head_pose"][0, 0] == -mirrored["head_pose"][0, 0] == pytest.approx(np.pi / 6)
    assert plain["visibility"][0, :2].tolist() == [1, 0.25]
    assert mirrored["visibility"][0, :2].tolist() == [0.25, 1]
    torch.testing.assert_close(plain["landmarks"], mirrored["landmarks"], equal_nan=True)


@pytest.mark.usefixtures("clean_pictures")
def test_a_covered_point_is_labelled_as_hidden(boxed):
    labels = labels_at(boxed, [100 + 100j] * 300, occluded=1)
    x, y = np.round(23.5 + np.array([-18, -12]) / (0.4 * np.sqrt(8000)) * 48 / 5).astype(int)
    is_white, is_visible = (labels["patches"][:, y, x] == 255).all(1), labels["visibility"][:, 0]
    assert 0.1 < is_visible.mean() < 0.9
    assert (is_white == is_visible)[~is_white].float().mean() > 0.9


@given(st.floats(-0.5, 0.5), st.floats(1, 1.6))
def test_a_rolled_faces_box_gives_its_upright_shape(tmp_path_factory, roll, aspect):
    root, eye = tmp_path_factory.mktemp("rolled"), 10 * np.exp(1j * roll)
    Image.new("L", (8, 8)).save(root / "1.png")
    wide, tall, cos, sin = 50 / aspect**0.5, 50 * aspect**0.5, np.cos(roll), np.sin(roll)
    box = 0, 0, np.hypot(wide * cos, tall * sin), np.hypot(wide * sin, tall * cos)
    (root / "faces.csv").write_text(
        "image,split,box_x,box_y,box_w,box_h,right_eye_x,right_eye_y,left_eye_x,left_eye_y\n"
        + ",".join(map(str, ["1.png", "train", *box, 0, 0, eye.real, eye.imag]))
    )
    corpus = Corpus(root, {".": {}}, None, root / "cache", "train")
    assert corpus.axes[0] == pytest.approx(2 * eye, abs=0.2)
    assert corpus.log_aspects[0] == pytest.approx(np.log(aspect), abs=0.04)


def test_a_turned_heads_labels_stay_on_its_eyes(corpus):
    turning = Turning(np.repeat(corpus.points, 40, 0))
    pictures = torch.tensor(np.array(list(turning.pictures([corpus.picture(1)] * 40))))
    eyes = turning.points[:, :2]
    assert share_lit(pictures, eyes) > 0.9  # The others are hidden behind the nose.
    assert abs(eyes[:, 1] - eyes[:, 0]).min() < 0.8 * abs(eyes[:, 1] - eyes[:, 0]).max()


def test_a_batch_depends_only_on_its_seed_and_number(corpus):
    def pictures(seed, number):
        return Scenes(corpus, 2, seed, size=48, faceless=0.3, occluded=0.5, blur=1)[number][
            "pictures"
        ]

    assert pictures(1, 5).equal(pictures(1, 5))
    assert not pictures(1, 5).equal(pictures(1, 6))
    assert not pictures(1, 5).equal(pictures(2, 5))


@given(st.floats(4, 8), st.floats(-1, 1), st.floats(0, 31), st.floats(0, 31))
def test_a_cells_target_decodes_to_the_face(scale, roll, x, y):
    face = Pose.of(scale, roll, x, y)
    known = torch.tensor([[np.nan, 1]])
    scenes = {
        "poses": torch.tensor([[[np.nan] * 4, face.parameters]]),
        "sure": known,
        "has_roll": known,
    }
    targets = cell_targets(scenes, 4, 8, 8)
    assert targets.own.any()
    assert not cell_targets(scenes, 16, 2, 2).near.any()
    for row, column in targets.near[0].nonzero().tolist():
        decoded = cell_pose(row, column, 4).moved(targets.offset[0, :, row, column].tolist())
        assert decoded == pytest.approx(face, abs=1e-4)
    doubtful = cell_targets(scenes | {"sure": 0 * known}, 4, 8, 8)
    assert doubtful.near.equal(targets.near)
    assert not doubtful.own.any()
