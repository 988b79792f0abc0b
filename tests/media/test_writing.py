"""Written video keeps its source's sound and colour."""

from fractions import Fraction

import av
import numpy as np
import pytest

from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video

RATE = 48_000


def film(path, seconds=range(3), layout="stereo", codec="aac"):
    """Three seconds, with sound in the `seconds`. The sound is silent but for second 2."""
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", 10, width=32, height=32)
        audio = file.add_stream(codec, RATE, layout=layout)
        packets = []
        for n in range(30):
            frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
            frame.pts, frame.time_base = n, Fraction(1, 10)
            packets += video.encode(frame)
        tone = np.sin(np.arange(3 * RATE, dtype=np.float32) / 10) * (
            np.arange(3 * RATE) >= 2 * RATE
        )
        sound = av.AudioFrame.from_ndarray(
            np.tile(tone / 2, (audio.cctx.channels, 1)), "fltp", layout
        )
        sound.sample_rate, sound.pts = RATE, 0
        heard = audio.encode(sound) + audio.encode()
        packets += [each for each in heard if int(each.pts * each.time_base) in seconds]
        file.mux(sorted(packets + video.encode(), key=lambda each: each.dts * each.time_base))
    return path


def rewritten(source, name="out.mp4"):
    with write_video(output := source.with_name(name), source) as writer:
        for frame in read_video(source):
            writer.write(frame.canvas(), frame.time)
    return output


def tones(path):
    """When each begins, for a player that does not heed the timestamps."""
    with av.open(path) as file:
        samples = np.hstack([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    loud = np.flatnonzero(abs(samples) > 0.1) / RATE
    return loud[np.diff(loud, prepend=-1) > 0.5].tolist()


def sound_packets(path):
    with av.open(path) as file:
        return [bytes(packet) for packet in file.demux(audio=0) if packet.size]


@pytest.mark.parametrize("name", ["out.mp4", "out.mov", "out.mkv"])
def test_sound_is_copied(tmp_path, name):
    source = film(tmp_path / "a.mp4", layout="5.1")
    assert sound_packets(output := rewritten(source, name)) == sound_packets(source)
    assert tones(output) == pytest.approx([2], abs=0.05)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.ts", "aac"), ("a.ts", "mp2"), ("a.mkv", "flac"), ("a.mkv", "libopus")]
)
@pytest.mark.parametrize("output", ["out.mp4", "out.mov", "out.mkv"])
def test_any_sound_reaches_any_container(tmp_path, name, codec, output):
    with av.open(rewritten(film(tmp_path / name, codec=codec), output)) as file:
        assert sum(f.samples for f in file.decode(audio=0)) / RATE == pytest.approx(3, abs=0.1)


def test_a_gap_in_the_sound_becomes_silence(tmp_path):
    assert tones(rewritten(film(tmp_path / "a.mkv", (0, 2)))) == pytest.approx([2], abs=0.05)


def test_the_sound_may_change_its_layout(tmp_path):
    parts = [film(tmp_path / "part.ts", layout=each).read_bytes() for each in ("mono", "5.1")]
    (source := tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert tones(rewritten(source)) == pytest.approx([2, 5], abs=0.1)


def test_a_bad_sound_packet_is_named_and_the_rest_stays_in_step(tmp_path, caplog):
    packet = sound_packets(source := film(tmp_path / "a.mp4"))[-9]
    source.write_bytes(source.read_bytes().replace(packet, b"\x21" * len(packet)))
    assert tones(rewritten(source)) == pytest.approx([2], abs=0.05)
    assert "1 bad sound packet" in caplog.text


@pytest.mark.parametrize(
    ("format", "tags", "light"),
    [
        ("yuv420p", (1, 1, 1, 1), ""),
        ("yuv420p", (5, 2, 12, 13), ""),
        ("yuv420p10le", (9, 1, 9, 18), ""),
        (
            "yuv420p10le",
            (9, 1, 9, 16),
            "mastering-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)"
            "L(10000000,50):cll=1000,400",
        ),
    ],
    ids=["bt709", "full-range-p3", "hlg", "hdr10"],
)
def test_colour_is_kept(tmp_path, format, tags, light):
    names = "colorspace", "color_range", "color_primaries", "color_trc"
    with av.open(str(source := tmp_path / "a.mp4"), "w") as file:
        options = {"x264-params": light} if light else {}
        video = file.add_stream("libx264", 10, options, width=32, height=32, pix_fmt=format)
        frame = av.VideoFrame.solid(32, 32, (200, 60, 90), format)
        for name, value in zip(names, tags, strict=True):
            setattr(video.cctx, name, value)
            setattr(frame, name, value)
        file.mux(video.encode(frame) + video.encode())
    before, after = (next(read_video(path)) for path in (source, rewritten(source)))
    assert tuple(getattr(after.decoded, name) for name in names) == tags
    assert after.canvas().light == light
    for old, new in zip(before.canvas().planes, after.canvas().planes, strict=True):
        assert old.dtype == new.dtype == (np.uint8 if format == "yuv420p" else np.uint16)
        np.testing.assert_allclose(new, old, atol=2)
