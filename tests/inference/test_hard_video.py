import cv2
import numpy as np
import pytest

from facepyramid import Tracker, track
from facepyramid.data.augment.turning import Turning
from facepyramid.data.synthetic.motion import Actor, render
from facepyramid.media.images.sampling import Picture
from facepyramid.media.video.writing import write_video
from facepyramid.pose import Pose

HERE = Pose.of(28, 0, 120, 80)


def room(seed):
    blocks = np.random.default_rng(seed).integers(30, 226, (8, 12, 1), np.uint8).repeat(3, 2)
    return cv2.resize(blocks, (240, 160), interpolation=cv2.INTER_CUBIC)


def shot(seed, name="astronaut.jpg"):
    return next(render(room(seed), [Actor.from_portrait(name, lambda _: HERE)], 1))[0]


def ids(frames):
    return [[face.id for face in faces] for faces in map(Tracker().update, frames)]


def test_a_cut_ends_the_tracks_and_finds_the_new_face_at_once():
    first, second = shot(0), shot(1, "grace_hopper.jpg")
    assert ids([first] * 3 + [second] * 20 + [first] * 2) == [[0]] * 3 + [[1]] * 20 + [[2]] * 2


@pytest.mark.parametrize("level", [0, 255])
def test_a_few_blank_frames_are_no_cut(level):
    frame = shot(0)
    assert ids([frame] * 3 + [np.full_like(frame, level)] * 4 + [frame]) == [[0]] * 3 + [[]] * 4 + [
        [0]
    ]


def test_shaking_and_a_change_of_light_are_no_cut():
    rng, frame = np.random.default_rng(0), shot(0)
    shaken = [np.roll(frame, rng.integers(-12, 13, 2), (0, 1)) for _ in range(20)]
    assert ids([*shaken, frame, frame // 3, frame]) == [[0]] * 23


def test_a_head_that_turns_to_profile_keeps_its_track(astronaut, detector):
    right, left, nose, *corners = detector(astronaut)[0].points
    labels = np.array([[right, left, nose, np.mean(corners), *corners]] * 40)
    turning = Turning(labels, 1.3 * np.sin(np.linspace(0.01, 3.1, 40)))
    assert ids(turning.pictures([Picture(astronaut)] * 40)) == [[0]] * 40


def test_confidence_falls_as_a_face_is_covered_and_then_it_is_not_reported():
    tracker, frame, confidences = Tracker(), shot(0), []
    for top in [160] * 6 + list(range(130, 20, -2)) + [20] * 3:
        frame[top:] = room(2)[: 160 - top]
        confidences += [face.confidence for face in tracker.update(frame)] or [0]
    assert confidences[5] > 0.999
    assert any(0.8 <= each < 0.98 for each in confidences)
    assert confidences[-1] == 0


@pytest.mark.parametrize("dimmed", [1, 8])
@pytest.mark.parametrize("pose", [Pose.of(12, 0, 215, 25), HERE, Pose.of(70, 0.4, 100, 90)])
def test_a_face_that_enters_a_still_scene_is_found_within_a_second(pose, dimmed):
    scene = np.pad(room(0), ((0, 200), (0, 400), (0, 0)), "reflect")
    actor = Actor.from_portrait("astronaut.jpg", lambda n: pose if n > 12 else None)
    assert ids(frame // dimmed for frame, _ in render(scene, [actor], 45))[43:] == [[0]] * 2


@pytest.mark.parametrize("whole_sequence", [False, True])
def test_a_frame_says_that_a_new_shot_begins(tmp_path, whole_sequence):
    with write_video(path := tmp_path / "a.mp4") as writer:
        for n, frame in enumerate([shot(0)] * 5 + [shot(1, "grace_hopper.jpg")] * 5):
            writer.write(frame, n / 30)
    frames = list(track(path, whole_sequence=whole_sequence))
    assert [frame.index for frame in frames if frame.cut] == [5]
    assert [[face.id for face in frame.faces] for frame in frames] == [[0]] * 5 + [[1]] * 5
