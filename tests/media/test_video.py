from fractions import Fraction

import av
import numpy as np
import pytest

from facepyramid import InputError
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video

MILLISECONDS = [0, 40, 80, 300, 340, 1000]


def make(
    path,
    rotation=0,
    aspect=1,
    format="yuv420p",
    codec="libx264",
    sound=False,
    mirror=False,
    stamps=MILLISECONDS,
):
    """96x64 frames whose top-left quarter is white."""
    pixels = np.zeros((64, 96, 3), np.uint8)
    pixels[:32, :48] = 255
    with av.open(str(path), "w") as file:
        video = file.add_stream(codec, 25, width=96, height=64, pix_fmt=format)
        video.codec_context.time_base = Fraction(1, 1000)
        video.codec_context.sample_aspect_ratio = Fraction(aspect)
        if rotation or mirror:
            video.set_display_rotation(rotation % 360, hflip=mirror)
        if sound:
            audio = file.add_stream("aac", 44100, layout="mono")
            tone = np.sin(np.arange(44100, dtype=np.float32)[None] / 10) / 2
            samples = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
            samples.sample_rate, samples.pts = 44100, 0
            file.mux(audio.encode(samples) + audio.encode())
        for stamp in stamps:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 1000)
            file.mux(video.encode(frame))
        file.mux(video.encode())
    return path


def test_tags_need_not_be_utf8(tmp_path):
    path = make(tmp_path / "clip.mkv")
    clean = path.read_bytes()
    assert b"Lavf" in clean
    path.write_bytes(clean.replace(b"Lavf", b"Caf\xe9"))
    assert len(list(read_video(path))) == len(MILLISECONDS)


def lit_corners(pixels):
    return (pixels[[4, 4, -5, -5], [4, -5, 4, -5]] > 128).tolist()


@pytest.mark.parametrize("format", ["yuv420p", "yuv444p", "yuv420p10le"])
def test_frames_have_their_real_times_and_their_pixels(tmp_path, format):
    frames = list(read_video(make(tmp_path / "12:30.mp4", format=format)))
    assert [round(1000 * frame.time) for frame in frames] == MILLISECONDS
    assert [frame.index for frame in frames] == list(range(6))
    assert lit_corners(frames[0].grey()) == [True, False, False, False]


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_a_phones_rotation_tag_is_applied(tmp_path, degrees, mirror):
    """FFmpeg's tag turns anticlockwise, and then mirrors."""
    stored = next(read_video(make(tmp_path / "plain.mp4"))).grey()
    frame = next(read_video(make(tmp_path / "a.mp4", rotation=degrees, mirror=mirror)))
    shown = np.rot90(stored, degrees // 90)[:, :: -1 if mirror else 1]
    np.testing.assert_array_equal(frame.grey(), shown)
    assert lit_corners(frame.rgb()[..., 0]) == lit_corners(shown)
    np.testing.assert_array_equal(frame.canvas().planes[0], shown)


def test_wide_pixels_become_square(tmp_path):
    assert next(read_video(make(tmp_path / "a.mp4", aspect=2))).grey().shape == (64, 192)


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "libx264"), ("a.avi", "mpeg4")])
def test_a_file_cut_short_gives_its_frames_and_then_says_so(tmp_path, name, codec):
    path = make(tmp_path / name, codec=codec, stamps=range(0, 20_000, 40))
    assert len(list(read_video(path))) == 500
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    frames = []
    with pytest.raises(InputError, match=rf"{name}: .* after \d+ frames"):
        frames.extend(read_video(path))
    assert len(frames) > 10


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_written_video_keeps_timing_and_sound_at_odd_sizes(tmp_path, suffix):
    source, output = make(tmp_path / "a.mp4", sound=True), tmp_path / f"b{suffix}"
    with write_video(output, source) as writer:
        for frame in read_video(source):
            writer.write(frame.rgb()[:-1, :-1], frame.time)
    assert [round(1000 * frame.time) for frame in read_video(output)] == MILLISECONDS
    with av.open(output) as file:
        sound = np.hstack([frame.to_ndarray() for frame in file.decode(audio=0)])
    assert sound.shape[1] == pytest.approx(44100, abs=3000)
    assert sound.std() > 0.1


def test_an_interrupted_write_leaves_no_file(tmp_path):
    def interrupted():
        with write_video(tmp_path / "a.mp4") as writer:
            writer.write(np.zeros((16, 16, 3), np.uint8), 0)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.iterdir()) == []
