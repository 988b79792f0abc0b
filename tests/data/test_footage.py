import numpy as np
import pytest
import torch

from facepyramid import InputError
from facepyramid.cli import main
from facepyramid.data.datasets.footage import Footage
from facepyramid.data.formats.labels import read_faces_csv
from facepyramid.data.single_faces import SingleFaces
from facepyramid.media.video.writing import write_video

HEADER = "image,frame,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A white square, the right eye, moves 8 pixels a frame. Frame 6 has no label."""
    root = tmp_path_factory.mktemp("footage")
    with write_video(root / "a.mp4") as writer:
        for n in range(12):
            frame = np.zeros((288, 384, 3), np.uint8)
            frame[96:104, 80 + 8 * n : 88 + 8 * n] = 255
            writer.write(frame, n / 25)
    rows = [f"a.mp4,{n},train,{83.5 + 8 * n},99.5,300,99.5" for n in range(12) if n != 6]
    (root / "faces.csv").write_text("\n".join([HEADER, *reversed(rows)]))
    return root


def test_stretches_are_successive_frames_with_their_own_labels(folder):
    corpus = SingleFaces(folder, "train", cache=folder / "cache")
    footage = Footage(corpus, 16, 0, length=5, in_order=True)
    assert footage.count == 3
    batch = footage[0]
    brightest = batch["frames"].flatten(2).argmax(2)
    x, y = batch["points"][:, :, 0].round().long().unbind(2)
    assert torch.equal(brightest, y * 48 + x)
    assert (x - 10).tolist() == [[0, 1, 2, 3, 4], [1, 2, 3, 4, 5], [7, 8, 9, 10, 11]]
    with pytest.raises(InputError, match="no video has 7 successive frames"):
        Footage(corpus, 16, 0, length=7)


def test_frames_are_checked_like_pictures(folder, tmp_path, capsys):
    rows = [f"{folder / 'a.mp4'},{n},val,50,50,90,50" for n in (3, 12)]
    (tmp_path / "faces.csv").write_text("\n".join([HEADER, *rows]))
    assert main(["data", "check", str(tmp_path)]) == 1
    assert "has no frame 12" in capsys.readouterr().out
    (tmp_path / "faces.csv").write_text(f"{HEADER}\na.mp4,1.5,val,50,50,90,50")
    with pytest.raises(InputError, match=r"line 2: frame is '1\.5'"):
        read_faces_csv(tmp_path / "faces.csv")
