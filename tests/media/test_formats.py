"""One portrait, saved in every way, gives one face in one place."""

import io
import subprocess
import sys

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from facepyramid import Detector, InputError
from facepyramid.face import d_eye
from facepyramid.media.images.pictures import read_pixels


@pytest.fixture(scope="module")
def portrait(astronaut):
    return Image.fromarray(astronaut[:256, 100:356])


def saved(image, format, **options):
    stream = io.BytesIO()
    if format == "HEIC":
        pillow_heif.from_pillow(image).save(stream, quality=90, **options)
    else:
        image.save(stream, format, quality=90, **options)
    return stream.getvalue()


def assert_same_face(detector, source, portrait):
    face, expected = detector(source)[0], detector(portrait)[0]
    assert d_eye(face.points[:2], expected.points[:2]) < 0.04


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *[(format, "RGB") for format in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIC")],
        *[("GIF", "P"), ("PNG", "P"), ("PPM", "L"), ("JPEG", "L"), ("JPEG", "CMYK")],
        *[("TIFF", "CMYK"), ("TIFF", "LAB"), ("TIFF", "I")],
        *[("PNG", "LA"), ("PNG", "RGBA"), ("WEBP", "RGBA"), ("HEIC", "RGBA")],
    ],
)
def test_formats_and_modes(detector, portrait, format, mode):
    image = portrait.quantize() if mode == "P" else portrait.convert(mode)
    assert_same_face(detector, saved(image, format), portrait)


def test_of_several_frames_the_first_is_read(detector, portrait):
    blank = Image.new("RGB", portrait.size)
    assert_same_face(
        detector, saved(portrait, "MPO", save_all=True, append_images=[blank]), portrait
    )


@pytest.mark.parametrize("format", ["JPEG", "AVIF", "HEIC"])
@pytest.mark.parametrize(
    ("orientation", "turn"),
    list(zip(range(2, 9), map(Image.Transpose, (0, 3, 1, 5, 2, 6, 4)), strict=True)),
)
def test_lossy_formats_are_turned_once(portrait, format, orientation, turn):
    exif, small = Image.Exif(), portrait.resize((64, 48))
    exif[0x0112] = orientation
    pixels = read_pixels(saved(small.transpose(turn), format, exif=exif.tobytes()))
    assert np.abs(pixels - np.asarray(small, float)).mean() < 8


@pytest.mark.parametrize("options", [{}, {"tile_size": 64}, {"chroma": 444}])
def test_heic_is_read_as_libheif_reads_it_and_pillow_is_left_alone(portrait, options):
    content = saved(portrait.crop((0, 0, 201, 131)), "HEIC", **options)
    expected = np.asarray(pillow_heif.open_heif(io.BytesIO(content)), float)
    assert np.abs(read_pixels(content) - expected).mean() < 1.5
    assert "HEIF" not in Image.OPEN


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("alpha", [False, True])
def test_deep_colour(portrait, suffix, bits, alpha):
    rgb = np.array(portrait)
    rgb[0, 0] = 255
    deep = rgb[..., ::-1].astype(np.uint16) << (bits - 8)
    deep = np.dstack([deep, np.full(rgb.shape[:2], 65535, np.uint16)]) if alpha else deep
    np.testing.assert_array_equal(read_pixels(cv2.imencode(suffix, deep)[1].tobytes()), rgb)


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "HEIC"])
def test_no_face_comes_from_under_transparent_pixels(detector, portrait, format):
    hidden = portrait.copy()
    hidden.putalpha(0)
    assert detector(saved(hidden, format, exact=True)) == []


def test_a_damaged_file_of_any_format_is_an_input_error(portrait):
    rng = np.random.default_rng(0)
    for format in ("JPEG", "PNG", "WEBP", "TIFF", "GIF", "AVIF", "HEIC"):
        whole = saved(portrait.resize((64, 64)), format)
        for length in rng.integers(1, len(whole) * 0.9, 6):
            with pytest.raises(InputError, match="bytes>: "):
                read_pixels(whole[:length])


def test_faces_that_fill_the_picture_or_are_cut_by_its_edge(detector, astronaut):
    for rows, columns in ((slice(80, 165), slice(183, 268)), (slice(0, 300), slice(196, 500))):
        (face,) = detector(astronaut[rows, columns])
        assert face.right_eye == pytest.approx((203.4 - columns.start, 101 - rows.start), abs=3)


def test_a_tiny_face_in_24_megapixels(portrait):
    photo = np.full((4000, 6000), 120, np.uint8)
    photo[3000:3080, 5000:5080] = portrait.convert("L").resize((80, 80))
    (face,) = Detector(min_eye_distance=12)(photo)
    assert face.right_eye == pytest.approx((5032, 3031), abs=1.5)


def test_too_much_work_is_refused():
    with pytest.raises(InputError, match="limit on work; raise min_eye_distance"):
        Detector(min_eye_distance=4, max_roll=180)(np.zeros((10_000, 10_000), np.uint8))
    with pytest.raises(InputError, match="exceed the limit"):
        read_pixels(np.broadcast_to(np.float32(0), (20_000, 20_000)))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
def test_200_megapixels_are_read_and_more_are_refused_within_a_memory_cap(portrait, tmp_path):
    photo = Image.new("L", (16_320, 12_240), 120)
    photo.paste(portrait.resize((2000, 2000)), (9000, 5000))
    photo.save(tmp_path / "real.jpg")
    (tmp_path / "bomb.pgm").write_bytes(b"P5 60000 60000 255 ")
    command = f"ulimit -d 1500000; {sys.executable} -m facepyramid detect -j1 bomb.pgm real.jpg"
    done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert "exceed the limit" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert "no face" not in done.stdout
    assert done.stdout.count("real.jpg") == 1


def test_the_real_samples(shared_data, detector):
    for path in sorted((shared_data / "formats").iterdir()):
        if path.suffix.lower() not in (".mp4", ".mov", ".webm"):
            faces = detector(path)
            if path.name.startswith("hopper"):
                assert_same_face(detector, path, shared_data / "formats" / "hopper.png")
            elif path.stem in ("apollo11_crew", "two_people"):
                assert len(faces) == (3 if path.stem == "apollo11_crew" else 2)
