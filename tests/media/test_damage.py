"""A video is read whole, at its true times, or the damage is named."""

import av
import numpy as np
import pytest

import facepyramid
from facepyramid import InputError
from facepyramid.media.video.sources import open_source
from facepyramid.media.video.writing import write_video


def read(path):
    frames = []
    with pytest.raises(InputError, match="damaged") as damage:
        frames.extend(open_source(path).frames)
    return frames, str(damage.value)


def spoil_packet(path, number):
    with av.open(path) as file:
        packet = bytes([each for each in file.demux(video=0) if each.size][number])
    path.write_bytes(path.read_bytes().replace(packet, b"\xff" * len(packet)))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.avi", "mjpeg")]
)
def test_one_bad_packet_costs_one_frame(tmp_path, numbered, number_of, name, codec):
    spoil_packet(path := numbered(tmp_path / name, codec=codec), 50)
    frames, message = read(path)
    assert "1 frame lost" in message
    assert (len(frames), frames[-1].index, number_of(frames[-1])) == (149, 149, 149)


@pytest.mark.parametrize(
    ("name", "codec", "is_cut_out"),
    [
        *[(name, "libx264", cut) for name in ("a.mkv", "a.ts") for cut in (False, True)],
        *[("a.mp4", "libx264", False), ("a.avi", "mjpeg", False)],
    ],
)
def test_frames_after_a_hole_keep_their_numbers_and_times(
    tmp_path, numbered, number_of, name, codec, is_cut_out
):
    whole = (path := numbered(tmp_path / name, codec=codec)).read_bytes()
    start, length = len(whole) // 3, len(whole) // 5
    path.write_bytes(whole[:start] + bytes(0 if is_cut_out else length) + whole[start + length :])
    frames, message = read(path)
    assert f"{150 - len(frames)} frames lost" in message
    assert [(f.index, round(30 * f.time), number_of(f)) for f in frames[-15:]] == [
        (n, n, n) for n in range(135, 150)
    ]


def test_the_whole_sequence_is_judged_across_damage(crossing, tmp_path):
    with write_video(path := tmp_path / "a.mp4", settings={"g": "1"}) as writer:
        for n, frame in enumerate(crossing[0][:24]):
            writer.write(frame, n / 30)
    spoil_packet(path, 5)
    frames = []
    with pytest.raises(InputError, match="1 frame lost"):
        frames.extend(facepyramid.track(path, whole_sequence=True))
    assert [(f.index, len(f.faces)) for f in frames] == [(n, 2) for n in range(24) if n != 5]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_cover_art_is_not_taken_for_the_video(tmp_path, name):
    with av.open(str(path := tmp_path / name), "w") as file:
        cover = file.add_stream("mjpeg", 30, width=128, height=128, pix_fmt="yuvj420p")
        cover.disposition = av.stream.Disposition.attached_pic
        video = file.add_stream("libx264", 30, width=64, height=48)
        for stream, count in ((cover, 1), (video, 9)):
            for _ in range(count):
                black = np.zeros((stream.cctx.height, stream.cctx.width, 3), np.uint8)
                file.mux(stream.encode(av.VideoFrame.from_ndarray(black, "rgb24")))
            file.mux(stream.encode())
    assert [frame.size for frame in facepyramid.track(path)] == [(64, 48)] * 9
