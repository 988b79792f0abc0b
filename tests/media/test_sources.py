import threading
import time
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import facepyramid
from facepyramid import InputError
from facepyramid.evaluation.clips import score_clip
from facepyramid.media.video.live import newest
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video


def transport_stream(path, frames):
    with av.open(str(path), "w", "mpegts") as file:
        height, width = frames[0].shape[:2]
        video = file.add_stream("libx264", 30, {"preset": "ultrafast"}, width=width, height=height)
        for n, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = n, Fraction(1, 30)
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return path.read_bytes()


@pytest.mark.parametrize("whole_sequence", [False, True])
def test_a_folder_is_tracked_in_the_order_of_its_numbers(crossing, tmp_path, whole_sequence):
    for n in range(12):
        Image.fromarray(crossing[0][n]).save(tmp_path / f"Bild {n + 1}.JPG", "JPEG")
    (tmp_path / "notes.txt").touch()
    frames = list(facepyramid.track(tmp_path, fps=10, whole_sequence=whole_sequence))
    assert [frame.time for frame in frames] == [n / 10 for n in range(12)]
    assert score_clip([frame.faces for frame in frames], crossing[1][:12]).frames.within(0.1) == 1


def test_a_gif_keeps_its_delays(crossing, tmp_path):
    first, *rest = map(Image.fromarray, crossing[0][:3])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 300, 100])
    found = [(frame.time, len(frame.faces)) for frame in facepyramid.track(tmp_path / "a.gif")]
    assert found == [(0, 2), (0.1, 2), (0.4, 2)]


def test_the_size_may_change_mid_stream(crossing, tmp_path):
    small = [frame[::2, ::2][:134] for frame in crossing[0][:6]]
    joined = [transport_stream(tmp_path / "part.ts", part) for part in (crossing[0][:30], small)]
    (path := tmp_path / "a.ts").write_bytes(b"".join(joined))
    frames = list(facepyramid.track(path))
    assert [frame.size for frame in frames] == [(480, 270)] * 30 + [(240, 134)] * 6
    assert [len(frame.faces) for frame in frames] == [2] * 36
    np.testing.assert_allclose(np.diff([frame.time for frame in frames]), 1 / 30, atol=1e-4)
    with write_video(tmp_path / "b.mp4", path) as writer:
        for frame in read_video(path):
            writer.write(frame.rgb(), frame.time)
    assert [frame.rgb().shape for frame in read_video(tmp_path / "b.mp4")] == [(270, 480, 3)] * 36


@pytest.mark.parametrize("whole_sequence", [False, True])
def test_a_folder_goes_on_past_a_bad_picture(crossing, tmp_path, whole_sequence):
    for n in range(14):
        Image.fromarray(crossing[0][n]).save(tmp_path / f"{n}.jpg")
    (tmp_path / "3.jpg").write_text("damaged")
    frames = []
    with pytest.raises(InputError, match=r"1 frame lost.*3\.jpg"):
        frames.extend(facepyramid.track(tmp_path, whole_sequence=whole_sequence))
    assert [(f.index, len(f.faces)) for f in frames] == [(n, 2) for n in range(14) if n != 3]


def test_a_camera_is_tracked_and_released(camera):
    frames = facepyramid.track(0)
    assert [len(next(frames).faces) for _ in range(3)] == [2] * 3
    frames.close()
    assert camera.released.wait(5)
    with pytest.raises(InputError, match="camera 1: there is none"):
        facepyramid.track(1)


def test_the_newest_item_comes_before_the_error_that_follows_it():
    taken = threading.Event()

    def items():
        yield 0
        taken.wait()
        yield from (1, 2, 3)
        raise InputError("broke")

    late = newest(items())
    assert next(late) == 0
    taken.set()
    while any(thread.name == "facepyramid reader" for thread in threading.enumerate()):
        time.sleep(0.01)
    assert next(late) == 3
    with pytest.raises(InputError, match="broke"):
        next(late)


def test_the_real_samples(shared_data):
    found = {
        path.stem: list(facepyramid.track(path))
        for path in (shared_data / "formats").iterdir()
        if path.suffix.lower() in (".mp4", ".mov", ".webm") or path.name == "two_people.gif"
    }
    assert all(np.all(np.diff([frame.time for frame in each]) > 0) for each in found.values())
    for name, count in (("cap13_edit2", 1), ("two_people", 2), ("dolbyVision-hdr", 0)):
        assert np.median([len(frame.faces) for frame in found[name]]) == count
