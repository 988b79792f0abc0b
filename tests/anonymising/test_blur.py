import io
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import facepyramid
from facepyramid import Face, Frame, InputError
from facepyramid.anonymising.covers import Covers
from facepyramid.anonymising.erasing import erase
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.evaluation.boxes import FALSE_IOU, Detections, iou
from facepyramid.media.images.canvas import Canvas
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video

FACE = np.s_[80:165, 183:268]  # the astronaut's


def detail(pixels):
    return np.abs(np.diff(pixels.astype(float), 2, axis=1)).mean()


@pytest.mark.parametrize("turns", range(4))
def test_a_face_is_erased_whichever_way_up_and_the_rest_is_kept(astronaut, detector, turns):
    turned = np.rot90(astronaut, turns).copy()
    erased = np.rot90(facepyramid.blur(turned), -turns)
    np.testing.assert_array_equal(turned, np.rot90(astronaut, turns))
    assert detail(erased[FACE]) < detail(astronaut[FACE]) / 8
    assert (erased == astronaut).all(2).mean() > 0.7
    was, found = (Detections.of(detector(each)).boxes for each in (astronaut, erased))
    assert not (iou(found, was) > FALSE_IOU).any()


def test_nothing_but_averages_survives():
    noise = np.random.default_rng(0).integers(256, size=(30, 30), dtype=np.uint8)
    shuffled = noise.reshape(3, 10, 3, 10)[:, ::-1, :, ::-1].reshape(30, 30)
    first, second = (
        erase(Canvas([a.copy()]), np.array([[-9, -9, 99, 99]])) for a in (noise, shuffled)
    )
    np.testing.assert_array_equal(first.planes[0], second.planes[0])


def test_the_place_and_the_thumbnail_go_and_the_picture_stays_upright(astronaut, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x8825] = 6, {1: "N", 2: (52.0, 31.0, 0.0)}
    Image.fromarray(astronaut[::4, ::4]).save(thumbnail := io.BytesIO(), "JPEG")
    stored, tags = Image.fromarray(np.rot90(astronaut[:400])), exif.tobytes() + thumbnail.getvalue()
    stored.save(tmp_path / "a.jpg", exif=tags, xmp=b"<GPS/>", comment="GPS")
    facepyramid.blur(tmp_path / "a.jpg", output := tmp_path / "b.jpg")
    content = output.read_bytes()
    assert (content.count(b"\xff\xd8\xff"), b"GPS" in content, b"Exif" in content) == (1, 0, 0)
    assert np.median(abs(read_pixels(output) - astronaut[:400].astype(int))) < 5


def test_transparency_is_kept_and_hides_no_face(astronaut, tmp_path):
    alpha = np.full(astronaut.shape[:2], 255, np.uint8)
    alpha[:250] = 0
    Image.fromarray(np.dstack([astronaut, alpha])).save(tmp_path / "a.png")
    facepyramid.blur(tmp_path / "a.png", tmp_path / "b.png")
    written = np.asarray(Image.open(tmp_path / "b.png"))
    assert (written[FACE].max(), written[400:, :, 3].min()) == (0, 255)


def test_a_folder_gives_its_pictures_and_videos_and_then_names_the_rest(crossing, tmp_path):
    (folder := tmp_path / "in" / "day").mkdir(parents=True)
    (folder.parent / "bad.jpg").write_text("damaged")
    shutil.copy(PORTRAITS / "astronaut.jpg", folder / "a.jpg")
    with write_video(folder / "b.mov") as writer:
        writer._output.metadata["location"] = "+52.5200+013.4050/"
        for n, frame in enumerate(crossing[0][:15]):
            writer.write(frame, n * n / 300)
    with pytest.raises(InputError, match=r"bad\.jpg: not a picture"):
        facepyramid.blur(folder.parent, out := tmp_path / "out")
    assert {path.relative_to(out) for path in out.rglob("*.*")} == {
        Path("day/a.jpg"),
        Path("day/b.mov"),
    }
    with av.open(folder / "b.mov") as before, av.open(out / "day/b.mov") as after:
        assert ("location" in before.metadata, "location" in after.metadata) == (True, False)
    pairs = zip(read_video(folder / "b.mov"), read_video(out / "day/b.mov"), strict=True)
    for (old, new), eyes in zip(pairs, crossing[1][:15], strict=True):
        assert new.time == pytest.approx(old.time, abs=1e-4)
        for eye in np.ravel(eyes):
            about = np.s_[
                int(eye.imag) - 5 : int(eye.imag) + 5, int(eye.real) - 8 : int(eye.real) + 8
            ]
            assert detail(new.grey()[about]) < detail(old.grey()[about]) / 3


def test_a_video_that_could_not_be_searched_is_not_written(crossing_file, tmp_path, monkeypatch):
    def failing(*_, **__):
        yield from ()
        raise InputError("past the limit on work")

    monkeypatch.setattr("facepyramid.anonymising.anonymiser.track", failing)
    with pytest.raises(InputError, match="limit on work"):
        facepyramid.blur(crossing_file, tmp_path / "a.mp4")
    assert list(tmp_path.iterdir()) == []


def test_a_track_is_extended_and_bridged():
    def box(time):
        return 100 + 200 * time, 50, 20, 20

    seen = [*range(10, 20), *range(35, 45)]
    frames = [Frame(n, n / 10, [Face((), 1, box(n / 10), 0)] * (n in seen)) for n in range(60)]
    covers = Covers(frames, 0.1)
    for n in range(7, 48):
        x, y, width, height = box(n / 10)
        assert (covers.at(n / 10) * (1, 1, -1, -1) < (x, y, -x - width, -y - height)).all(1).any()
    assert len(covers.at(0.4)) == len(covers.at(5)) == 0


@pytest.mark.parametrize("options", [{"margin": -1}, {"max_faces": 1}])
def test_settings_that_leave_faces_bare_are_refused(astronaut, options):
    with pytest.raises(InputError, match=next(iter(options))):
        facepyramid.blur(astronaut, **options)
