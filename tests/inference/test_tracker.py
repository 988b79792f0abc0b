import itertools
import math
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import facepyramid
from facepyramid import Tracker
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, Actor, render
from facepyramid.evaluation.clips import score_clip
from facepyramid.inference.detection.patches import cut_patches
from facepyramid.inference.runtime.model import PatchShape
from facepyramid.media.images.sampling import Picture
from facepyramid.media.video.reading import read_video
from facepyramid.pose import Pose

STAGE = np.full((160, 240, 3), 120, np.uint8)
HERE = Pose.of(28, 0, 80, 80)


def play(paths, frames, **options):
    """Each frame's faces, and the score, for portraits that follow `paths`."""
    names = itertools.cycle(["astronaut.jpg", "grace_hopper.jpg"])
    actors = [Actor.from_portrait(next(names), path) for path in paths]
    pictures, truth = zip(*render(STAGE, actors, frames), strict=True)
    found = list(map(Tracker(**options).update, pictures))
    return found, score_clip(found, truth)


def ids(found):
    return [[face.id for face in faces] for faces in found]


@pytest.mark.parametrize("ascent", ["gauss_newton", "autograd"])
def test_two_faces_keep_their_ids_when_they_cross(crossing, ascent):
    found = list(map(Tracker(ascent=ascent).update, crossing[0]))
    result = score_clip(found, crossing[1])
    assert {face.id for faces in found for face in faces} == {0, 1}
    assert result.id_switches == 0
    assert result.frames.within(0.1) > 0.95


def test_track_reads_a_file(crossing, crossing_file):
    frames = list(facepyramid.track(crossing_file))
    assert [(frame.index, round(frame.time * 30)) for frame in frames] == [
        (n, n) for n in range(120)
    ]
    assert score_clip([frame.faces for frame in frames], crossing[1]).frames.within(0.1) > 0.95


def test_a_face_is_found_within_ten_frames_and_dropped_as_it_leaves():
    found, _ = play([lambda n: HERE if 3 <= n < 40 else None], 45)
    assert ids(found[13:]) == [[0]] * 27 + [[]] * 5


@pytest.mark.parametrize(("gap", "id_after"), [(20, 0), (70, 1)])
def test_a_hidden_face_keeps_its_id_for_two_seconds(gap, id_after):
    found, _ = play([lambda n: None if 5 <= n < 5 + gap else HERE], gap + 16)
    assert ids(found)[-1] == [id_after]


def test_a_jump_out_of_the_basin_is_followed_in_the_same_frame():
    found, result = play([lambda n: HERE if n < 4 else Pose.of(28, 0, 135, 85)], 7)
    assert ids(found) == [[0]] * 7
    assert result.frames.within(0.1) == 1


def test_a_track_follows_a_full_turn():
    found, result = play([lambda n: Pose.of(28, n * math.tau / 45, 120, 80)], 46)
    assert ids(found) == [[0]] * 46
    assert result.frames.within(0.1) == 1


def test_a_still_face_is_steadier_than_single_detections(detector):
    still, _ = next(render(STAGE, [Actor.from_portrait("astronaut.jpg", lambda _: HERE)], 1))
    noise = np.random.default_rng(0).normal(0, 4, (40, 160, 240, 1))
    frames = (still + noise).clip(0, 255).astype(np.uint8)
    tracked, detected = (
        np.std([find(frame)[0].points[:2] for frame in frames][5:], 0).mean()
        for find in (Tracker().update, detector)
    )
    assert tracked < 0.7 * detected


def test_trackers_share_nothing_and_reset_forgets(crossing):
    first, second = Tracker(), Tracker()
    expected = first.update(crossing[0][0])
    first.update(crossing[0][60])
    assert second.update(crossing[0][0]) == expected
    first.reset()
    assert first.update(crossing[0][0]) == expected


def test_a_change_of_size_starts_new_tracks_at_once(crossing, astronaut):
    tracker = Tracker()
    assert sorted(face.id for face in tracker.update(crossing[0][0])) == [0, 1]
    assert [face.id for face in tracker.update(astronaut)] == [2]


@pytest.mark.parametrize("shape", [(1, 1), (2, 3, 3), (3, 900), (700, 5, 3), (33, 47, 3)])
def test_frames_of_any_shape_and_content_are_taken(shape):
    rng, tracker = np.random.default_rng(0), Tracker()
    for top in (256, 256, 1, 20, 256, 256, 30, 256):
        noise = rng.integers(top, size=shape, dtype=np.uint8)
        assert tracker.update(noise[:, ::-1]) == tracker.update(noise) == []


walks = st.builds(
    lambda scale, x, y, step: (
        lambda n: Pose.of(scale, 0.02 * n, x + n * step.real, y + n * step.imag)
    ),
    st.floats(14, 40),
    st.floats(0, 240),
    st.floats(20, 140),
    st.complex_numbers(max_magnitude=12),
)


@settings(max_examples=15)
@given(st.lists(walks, max_size=3), st.floats(0.5, 0.99))
def test_reports_are_distinct_sure_and_in_order(paths, min_confidence):
    found, _ = play(paths, 14, min_confidence=min_confidence)
    for faces in found:
        assert len({face.id for face in faces}) == len(faces) <= len(paths)
        assert all(face.confidence >= min_confidence for face in faces)
        for first, second in itertools.combinations(faces, 2):
            assert first.id < second.id
            assert abs(first.pose.centre - second.pose.centre) > 0.7 * first.pose.scale


@pytest.mark.parametrize("whole_sequence", [False, True])
def test_a_frame_gives_its_image_at_once_or_later_without_holding_it(crossing_file, whole_sequence):
    decoded = [frame.rgb() for frame in read_video(crossing_file)]
    frames = facepyramid.track(crossing_file, whole_sequence=whole_sequence)
    first = next(frames)
    np.testing.assert_array_equal(first.image, decoded[0])
    assert first.image is first.image
    later = pickle.loads(pickle.dumps(list(frames)))
    assert len(pickle.dumps(later)) < decoded[0].nbytes
    for frame in (later[50], later[51], later[7]):
        np.testing.assert_array_equal(frame.image, decoded[frame.index])
    assert not any(frame.cut for frame in later)


@pytest.mark.usefixtures("camera")
def test_a_live_source_keeps_only_its_last_images(crossing):
    frames = list(itertools.islice(facepyramid.track(0), 32))
    np.testing.assert_array_equal(frames[-1].image, crossing[0][0])
    with pytest.raises(facepyramid.InputError, match="is gone"):
        _ = frames[0].image


def test_a_likelihood_of_ones_own_is_climbed(astronaut):
    class Resemblance:
        """It is greatest a fifth of an eye distance to the right of the face."""

        size, span = 12, 2.5

        def log_likelihood(self, patches):
            return -(patches - wanted).square().mean((1, 2))

    face = Pose.fit(*PORTRAIT_EYES["astronaut.jpg"])
    shape = PatchShape(Resemblance.size, Resemblance.span)
    wanted = torch.tensor(cut_patches(Picture(astronaut), [face.moved((0, 0, 0.2, 0))], shape))
    for make in (facepyramid.Detector, lambda **options: Tracker(**options).update):
        own, usual = (
            make(max_faces=1, **each)(astronaut) for each in ({"likelihood": Resemblance()}, {})
        )
        assert own[0].box[0] + own[0].box[2] / 2 > usual[0].box[0] + usual[0].box[2] / 2 + 3
