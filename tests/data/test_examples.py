"""The labels of augmented examples must stay on the features that they name."""

import numpy as np
import pytest
import torch
from PIL import Image

from facepyramid.data.augment.cutting import DeviceCutter
from facepyramid.data.augment.turning import Turning
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.datasets.patches import EyePatches, FacePatches
from facepyramid.data.datasets.scenes import Scenes
from facepyramid.data.datasets.targets import cell_targets
from facepyramid.data.synthetic.portrait_corpus import PortraitCorpus
from facepyramid.pose import MEAN_FACE, Pose, cell_pose

POSE = Pose.of(40, 0.2, 150, 140)


@pytest.fixture
def clean_pictures(monkeypatch):
    for module in ("patches", "scenes"):
        monkeypatch.setattr(f"facepyramid.data.datasets.{module}.degrade", lambda _, pixels, blur: pixels)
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
    eyes = torch.view_as_complex(batch["landmarks"]).numpy()[:, :2] + MEAN_FACE[:2]
    assert share_lit(batch["patches"], eyes * 32 / 3 + 15.5 + 15.5j) == 1
    assert (eyes[:, 0].real < eyes[:, 1].real).all()  # also in a mirror
    aligned = [Pose(0, 1).moved(z).place(MEAN_FACE[:2]) for z in batch["misalignment"].tolist()]
    np.testing.assert_allclose(aligned, eyes, atol=1e-5)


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
    scale, roll, x, y = batch["poses"].nan_to_num(-999).numpy().transpose(2, 0, 1)
    eyes = x + 1j * y + scale * np.exp(1j * roll) * MEAN_FACE[0]
    assert share_lit(batch["pictures"], np.where(scale > 0, eyes, -9)) > 0.93


KINDS = {
    "faces": lambda corpus: FacePatches(corpus, 64, 0, 32, occluded=0.5, blur=1, span=3),
    "eyes": lambda corpus: EyePatches(corpus, 64, 0, 32, 0.5, 1, 0.7),
    "scenes": lambda corpus: Scenes(corpus, 8, 0, 48, occluded=0.5, blur=1, faceless=0.3),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_device_makes_the_examples_that_opencv_does(kind, tmp_path):
    examples = KINDS[kind](PortraitCorpus(tmp_path, "train"))
    expected = next(iter(examples[0].values()))
    examples.cutter = DeviceCutter(examples.corpus, torch.device("cpu"))
    difference = (next(iter(examples[0].values())).float() - expected).abs()
    assert difference.mean() < 0.1 < expected.float().std()
    examples.move_to(torch.device("meta"))  # It refuses to mix with tensors left on the CPU.
    assert next(iter(examples[0].values())).is_meta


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


def test_a_cells_target_decodes_to_the_face():
    face = Pose.of(6, -0.4, 17.2, 9.9)
    poses = torch.tensor([[face.parameters, [np.nan] * 4]])
    targets = cell_targets(poses, 4, 8, 8)
    assert targets.own.any()
    assert not cell_targets(poses, 16, 2, 2).near.any()
    for row, column in targets.near[0].nonzero().tolist():
        decoded = cell_pose(row, column, 4).moved(targets.offset[0, :, row, column].tolist())
        assert decoded == pytest.approx(face, abs=1e-4)
