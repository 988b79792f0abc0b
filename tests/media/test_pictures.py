import io

import numpy as np
import pytest
import torch
from PIL import Image

from facepyramid import InputError
from facepyramid.media.images.pictures import read_pixels

RGB = np.random.default_rng(0).integers(256, size=(6, 9, 3), dtype=np.uint8)
GREY = np.linspace(0, 255, 54).astype(np.uint8).reshape(6, 9)
# How a camera stores the upright picture under each EXIF orientation.
STORED = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB),
    7: np.rot90(RGB, 2).swapaxes(0, 1),
    8: np.rot90(RGB, -1),
}


def encoded(pixels, format, **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        RGB / 255,
        RGB.transpose(2, 0, 1),
        np.dstack([RGB, np.full((6, 9), 255, np.uint8)]),
        torch.tensor(RGB).permute(2, 0, 1),
        torch.tensor(RGB / 255, requires_grad=True),
        Image.fromarray(RGB),
        encoded(RGB, "PNG"),
    ],
    ids=["float", "channels-first", "opaque", "tensor", "float-tensor", "pil", "bytes"],
)
def test_every_kind_of_source_gives_the_same_pixels(source):
    np.testing.assert_array_equal(read_pixels(source), RGB)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_pictures_are_turned_as_they_are_displayed(tmp_path, orientation, format):
    exif = Image.Exif()
    exif[0x0112] = orientation
    (tmp_path / "a").write_bytes(encoded(STORED[orientation], format, exif=exif, lossless=True))
    np.testing.assert_array_equal(read_pixels(tmp_path / "a"), RGB)


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_deep_pictures_are_scaled_by_their_peak(bits, format):
    deep = GREY.astype(np.uint16) << (bits - 8)
    np.testing.assert_array_equal(read_pixels(encoded(deep, format)), GREY)


@pytest.mark.parametrize("kind", [np.asarray, torch.tensor])
def test_a_fourth_channel_of_zeros_is_padding_in_an_array(kind):
    np.testing.assert_array_equal(read_pixels(kind(np.dstack([RGB, 0 * GREY]))), RGB)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"not a TIFF header", b"MM\0*\0\0", b"II*\0\xff\xff\xff\x7f"])
def test_malformed_exif_is_passed_over(format, exif):
    np.testing.assert_array_equal(read_pixels(encoded(RGB, format, exif=exif, lossless=True)), RGB)


def test_nothing_shows_through_transparent_pixels():
    assert np.ptp(read_pixels(encoded(np.dstack([RGB, 0 * GREY]), "PNG"))) == 0


@pytest.mark.parametrize(
    "source",
    [RGB.astype(float), RGB * np.nan, RGB.astype(int), RGB[None], RGB[..., :2], RGB[:0], None],
)
def test_what_cannot_be_read_with_certainty_is_refused(source):
    with pytest.raises(InputError, match=r"accepted are|give a path"):
        read_pixels(source)


def test_a_header_past_the_pixel_limit_is_refused_before_decoding():
    with pytest.raises(InputError, match="exceed the limit of 268 megapixels"):
        read_pixels(b"P5 20000 20000 255 ")


def test_postscript_is_never_run():
    with pytest.raises(InputError, match="not a picture in a known format"):
        read_pixels(encoded(RGB, "EPS"))


def test_a_lazy_image_that_is_cut_short_is_an_input_error():
    with pytest.raises(InputError, match="truncated"):
        read_pixels(Image.open(io.BytesIO(encoded(RGB, "BMP")[:-50])))


def test_pillows_limit_is_left_as_it_was_and_a_programs_own_holds(tmp_path, monkeypatch):
    Image.new("L", (2000, 2000)).save(path := tmp_path / "black.png")
    before = Image.MAX_IMAGE_PIXELS
    assert read_pixels(path).shape == (2000, 2000)
    assert before == Image.MAX_IMAGE_PIXELS
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**6)
    with pytest.raises(InputError, match="limit of 2 megapixels"):
        read_pixels(path)
