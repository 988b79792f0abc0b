import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facepyramid.data.canvas import Canvas
from facepyramid.data.datasets.sequences import Sequences
from facepyramid.data.single_faces import SingleFaces
from facepyramid.media.images.sampling import Picture

EYES = 150 + 100j, 230 + 120j


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One picture of BioID's size, with a red spot as the right eye and a green one as the left."""
    folder = tmp_path_factory.mktemp("spots")
    grid = np.arange(384) + 1j * np.arange(286)[:, None]
    spots = [255 * np.exp(-((abs(grid - eye) / 12) ** 2)) for eye in EYES]
    Image.fromarray(np.dstack([*spots, 0 * spots[0]]).astype(np.uint8)).save(folder / "a.png")
    header = "image,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
    (folder / "faces.csv").write_text(f"{header}\na.png,train,150,100,230,120")
    return str(folder)


def centroids(frames):
    red_and_green = frames[:, :, :2].float()
    x = (red_and_green.sum(3) * torch.arange(48)).sum(3)
    y = (red_and_green.sum(4) * torch.arange(36)).sum(3)
    return torch.stack([x, y], 3) / red_and_green.sum((3, 4))[..., None]


def in_pixels(batch):
    return (batch["points"][:, :, 0].numpy() @ (1, 1j) + (0.5 + 0.5j)) * 8 - (0.5 + 1.5j)


def test_a_bioid_picture_gets_a_row_above_and_below_and_is_averaged_over_8x8():
    pixels = np.random.default_rng(0).integers(256, size=(286, 384), dtype=np.uint8)
    centre, step = Canvas().fitted(picture := Picture(pixels))
    expected = np.pad(pixels, ((1, 1), (0, 0)), "edge").reshape(36, 8, 48, 8).mean((1, 3))
    frames = Canvas().subsampled(picture, centre, step, 1j * step, [0j])
    np.testing.assert_allclose(frames[0], expected, atol=0.5)


def test_a_picture_has_eight_variants_three_pixels_off(folder):
    batch = Sequences(
        SingleFaces(folder, "train", cache=f"{folder}/cache"), 20, 0, translation=3, in_order=True
    )[0]
    offsets = set(np.round(in_pixels(batch)[:, 0] - EYES[0], 3))
    assert len(batch["frames"]) == 9
    assert offsets == {complex(x, y) for x in (-3, 0, 3) for y in (-3, 0, 3)}


def test_a_picture_has_three_sequences_that_pass_it_at_a_pixel_a_frame(folder):
    batch = Sequences(
        SingleFaces(folder, "train", cache=f"{folder}/cache"), 20, 0, length=21, in_order=True
    )[0]
    assert batch["frames"].shape == (3, 21, 1, 36, 48)
    paths = np.round(in_pixels(batch), 3)
    assert (paths[:, 10] == EYES[0]).all()
    velocities = np.diff(paths)
    assert (velocities == velocities[:, :1]).all()
    assert set(velocities.view(float).flat) <= {-1, 0, 1}
    assert velocities.any()


@given(st.integers(0, 1000), st.sampled_from([1, 5]), st.booleans())
def test_the_labels_move_with_the_pixels(folder, number, length, mirror):
    augmentation = {"roll": 10, "scale": 0.1, "shift": 10, "mirror": mirror}
    corpus = SingleFaces(folder, "train", cache=f"{folder}/cache", colour=True)
    batch = Sequences(corpus, 4, 0, 3, length, augmentation)[number]
    spots, labels = centroids(batch["frames"]), batch["points"][:, :, :2]
    # In a mirror the eyes swap their names, so that the right one stays on the picture's left.
    assert (labels[..., 0, 0] < labels[..., 1, 0]).all()
    mirrored = (spots[..., 0, 0] > spots[..., 1, 0])[..., None, None]
    assert mirror or not mirrored.any()
    torch.testing.assert_close(spots.flip(2).where(mirrored, spots), labels, atol=0.05, rtol=0)


def test_light_holds_through_a_sequence_and_noise_does_not(folder):
    def frames(**augmentation):
        corpus = SingleFaces(folder, "train", cache=f"{folder}/cache")
        return Sequences(corpus, 8, 0, 0, 3, augmentation)[0]["frames"].float()

    plain, lit, noisy = frames(), frames(lighting=0.3), frames(noise=3)
    gains = lit.sum((2, 3, 4)) / plain.sum((2, 3, 4))
    assert gains.std(0).min() > 5 * gains.std(1).median()
    assert (noisy - plain).diff(dim=1).std() > 1
