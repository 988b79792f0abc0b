"""The archives are made here, to the layouts that their authors describe."""

import io
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from facepyramid import InputError
from facepyramid.data.formats.originals import prepare
from facepyramid.data.formats.sets import read_set

POINTS = np.array([[200, 160], [320, 164], [262, 230], [210, 290], [310, 294]])


def picture(shade):
    """White squares on the points."""
    pixels = np.full((480, 640), shade, np.uint8)
    for x, y in POINTS:
        pixels[y - 10 : y + 11, x - 10 : x + 11] = 255
    Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


def words(numbers):
    return " ".join(map(str, np.ravel(numbers)))


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def sources(tmp_path):
    cuhk = {
        "lfw_5590/a.jpg": picture(0),
        "net_7876/a.jpg": picture(9),
        "trainImageList.txt": f"lfw_5590\\a.jpg 1 2 3 4 {words(POINTS)}\r\n",
        "testImageList.txt": f"net_7876\\a.jpg 1 2 3 4 {words(POINTS)}\r\n",
    }
    mtfl = {f"AFLW/{n}.jpg": picture(n * 9) for n in range(2)}
    mtfl["testing.txt"] = "".join(f" {name} {words(POINTS.T + 1)} 1 2 2 3\n" for name in mtfl) + " "
    (caltech := tmp_path / "Caltech_WebFaces").mkdir()
    for n, shade in enumerate((0, 9, 0)):
        (caltech / f"pic{n}.jpg").write_bytes(picture(shade))
    four = words([*POINTS[:3] + 1, (261, 293)])
    (labels := tmp_path / "WebFaces_GroundThruth.txt").write_text(
        "".join(f"pic{n}.jpg {four} \n" for n in range(3))
    )
    bioid = {"BioID_0000.pgm": picture(0), "BioID_0000.eye": "#LX\n320 164 200 160\n"}
    return [
        zipped(tmp_path / "train.zip", cuhk),
        zipped(tmp_path / "MTFL.zip", mtfl),
        zipped(tmp_path / "BioID.zip", bioid),
        tmp_path / shutil.make_archive(tmp_path / "faces", "tar", tmp_path, caltech.name),
        labels,
    ]


def test_the_labels_stay_on_their_features(sources, tmp_path):
    assert len(list(prepare(sources, tmp_path / "data"))) == 4
    assert len(read_set(tmp_path / "data" / "bioid")) == 1
    for name in ("cuhk", "aflw", "caltech"):
        for split in ("train", "val"):
            (labelled,) = read_set(tmp_path / "data" / name, split)  # Caltech's third is a copy.
            grey = labelled.pixels()[..., 0]
            assert grey.shape[1] < 640
            for eye in labelled.faces[0, :2]:
                cells = np.arange(grey.shape[1]) + 1j * np.arange(len(grey))[:, None]
                weights = (grey - 20.0).clip(0) * (abs(cells - eye) < grey.shape[1] / 20)
                assert abs((weights * cells).sum() / weights.sum() - eye) < 0.12


def test_nothing_is_replaced_or_left_half_made(sources, tmp_path):
    with pytest.raises(InputError, match=r"names pic0\.jpg, which is in none"):
        list(prepare(sources[-1:], tmp_path / "data"))
    assert not any((tmp_path / "data").iterdir())
    list(prepare(sources[:1], tmp_path / "data"))
    with pytest.raises(FileExistsError):
        list(prepare(sources[:1], tmp_path / "data"))
    sources[0].write_bytes(sources[0].read_bytes()[:999])
    with pytest.raises(InputError, match="not a whole zip"):
        list(prepare(sources[:1], tmp_path / "other"))
