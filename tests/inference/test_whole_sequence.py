import json
import os

import numpy as np
import pytest

import facepyramid
from facepyramid import InputError
from facepyramid.cli import main
from facepyramid.data.synthetic.motion import Actor, render
from facepyramid.evaluation.clips import score_clip
from facepyramid.media.video import rewinding
from facepyramid.media.video.planes import picture_of
from facepyramid.media.video.reading import read_video
from facepyramid.media.video.writing import write_video
from facepyramid.pose import Pose

STAGE = np.full((160, 320, 3), 120, np.uint8)


def clip(path, frames, *paths):
    actors = [Actor.from_portrait("astronaut.jpg", each) for each in paths]
    pictures, truth = zip(*render(STAGE, actors, frames), strict=True)
    with write_video(path) as writer:
        for index, picture in enumerate(pictures):
            writer.write(picture, index / 30)
    return truth


def faces(path, **options):
    return [frame.faces for frame in facepyramid.track(path, **options)]


def ids(found):
    return [sorted(face.id for face in each) for each in found]


def between(first, end, x=80):
    return lambda n: Pose.of(28, 0, x + n, 80) if first <= n < end else None


@pytest.mark.parametrize("model", ["default", "park", "verma"])
def test_a_late_found_face_is_followed_back_to_where_it_appeared(tmp_path, model):
    truth = clip(path := tmp_path / "a.mp4", 24, between(3, 24))
    options = {"model": model, "min_eye_distance": 24}
    assert ids(faces(path, **options))[:10] == [[]] * 10
    found = faces(path, whole_sequence=True, **options)
    assert ids(found) == [[]] * 3 + [[0]] * 21
    assert score_clip(found, truth).frames.within(0.2) == 1


def test_a_track_that_its_frames_do_not_bear_out_is_removed_from_its_first(tmp_path):
    clip(path := tmp_path / "a.mp4", 30, between(0, 1, x=240), between(10, 30))
    assert ids(faces(path)) == [[0]] + [[]] * 9 + [[1]] * 20
    assert ids(faces(path, whole_sequence=True)) == [[]] * 10 + [[0]] * 20


def test_a_video_of_one_frame_keeps_its_face(tmp_path):
    clip(path := tmp_path / "a.mp4", 1, between(0, 1))
    assert ids(faces(path, whole_sequence=True)) == [[0]]


def test_a_face_too_small_to_find_is_followed_back_over_many_stretches(tmp_path, monkeypatch):
    monkeypatch.setattr(rewinding, "_HELD_FRAMES", 6)
    truth = clip(path := tmp_path / "a.mp4", 60, lambda n: Pose.of(11 * 1.025**n, 0, 160, 80))
    assert not any(faces(path, min_eye_distance=44)[:20])
    found = faces(path, min_eye_distance=44, whole_sequence=True)
    assert ids(found) == [[0]] * 60
    assert score_clip(found, truth).frames.within(0.15) == 1


def test_sure_tracks_come_out_as_they_went_in(crossing_file):
    forwards, judged = (list(facepyramid.track(crossing_file, whole_sequence=w)) for w in (0, 1))
    assert [(f.index, f.time) for f in judged] == [(f.index, f.time) for f in forwards]
    for before, after in zip(forwards, judged, strict=True):
        assert set(before.faces) <= set(after.faces)
        assert len(after.faces) <= 2


def in_colour(picture):
    pixels = np.empty((picture.height, picture.width, 3), np.uint8)
    picture.sample(complex(picture.width - 1, picture.height - 1) / 2, 1, 1j, pixels)
    return pixels


@pytest.mark.parametrize("seeks", [True, False])
def test_rewinding_gives_the_frames_of_the_first_reading(crossing_file, monkeypatch, seeks):
    monkeypatch.setattr(rewinding, "_HELD_FRAMES", 25)
    rewinder, frames, readings = rewinding.Rewinder(crossing_file), [], []
    for frame in read_video(crossing_file):
        rewinder.note(frame)
        frames.append(in_colour(picture_of(frame)))
    monkeypatch.setattr(rewinding, "read_video", lambda p: readings.append(p) or read_video(p))
    if not seeks:
        monkeypatch.setattr(rewinder, "_sought", lambda first: iter(()))
    for index in reversed(range(120)):
        np.testing.assert_array_equal(in_colour(rewinder[index]), frames[index])
    assert np.ptp(frames[0], axis=2).max() > 50
    assert len(readings) == (1 if seeks else 5)


def test_a_live_source_is_refused_at_once(tmp_path):
    os.mkfifo(tmp_path / "camera")
    with pytest.raises(InputError, match=r"camera: .* not a live source"):
        facepyramid.track(tmp_path / "camera", whole_sequence=True)
    with pytest.raises(InputError, match="No such file"):
        facepyramid.track(tmp_path / "absent.mp4", whole_sequence=True)


def test_the_command_draws_and_keeps_what_came_before_a_cut(tmp_path, capsys):
    clip(path := tmp_path / "a.mkv", 150, between(3, 150))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    marked = tmp_path / "marked.mp4"
    assert main(["track", str(path), "--whole-sequence", "--json", "-", "-o", str(marked)]) == 1
    out, err = capsys.readouterr()
    counts = [len(json.loads(line)["faces"]) for line in out.splitlines()]
    assert counts[:12] == [0] * 3 + [1] * 9
    assert f"cut short after {len(counts)} frames" in err
    assert sum(1 for _ in read_video(marked)) == len(counts)
