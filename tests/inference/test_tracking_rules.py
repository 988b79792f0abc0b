"""The tracker's rules, against a scripted model that knows where everyone is."""

import functools
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.inference.detection.detections import Detection, probability
from facepyramid.inference.detection.search import Search
from facepyramid.inference.runtime.settings import DetectionSettings, TrackingSettings
from facepyramid.inference.tracking.face_list import FaceList
from facepyramid.inference.tracking.motion import MotionFilter
from facepyramid.inference.tracking.shots import Shots
from facepyramid.inference.tracking.stream import Stream
from facepyramid.inference.tracking.sweep import Sweep
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import MEAN_FACE

SETTINGS = TrackingSettings()
WIDTH, HEIGHT, BASIN = 320, 240, 0.7


class Person(NamedTuple):
    name: int
    centre: complex
    scale: int = 16
    logit: float = 8.0


class Report(NamedTuple):
    id: int
    centre: complex
    confidence: float
    predicted: bool


@functools.cache
def texture(seed, width, height, cell):
    shape = max(height // cell, 2), max(width // cell, 2), 3
    blocks = np.random.default_rng(seed).integers(30, 256, shape, np.uint8)
    return cv2.resize(blocks, (width, height), interpolation=cv2.INTER_CUBIC)


def drawn(people, room=100, shift=0j):
    """Each person is a square of their own texture. The room has moved by `shift`."""
    x, y = 100 - round(shift.real), 100 - round(shift.imag)
    frame = texture(room, WIDTH + 200, HEIGHT + 200, 20)[y : y + HEIGHT, x : x + WIDTH].copy()
    for name, centre, scale, _ in people:
        matrix = np.array([[1, 0, centre.real - 2 * scale], [0, 1, centre.imag - 2 * scale]])
        head = texture(name, 4 * scale, 4 * scale, scale // 2)
        cv2.warpAffine(head, matrix, (WIDTH, HEIGHT), frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def seen(centre, scale, logit):
    points = (centre + scale * MEAN_FACE).tolist()
    return Detection(0, complex(centre), complex(scale), logit, 0.03, points)


class Script(Stream):
    """It follows a face that is within its basin, and a search finds all the others."""

    def __init__(self, searches=True):
        self.people, self.readings, self.refined, self.searches = [], 0, 0, searches

    def follow(self, frame, expected, ids):
        self.readings += len(expected)
        return [next(self._near(each), seen(each.centre, each.axis, -9)) for each in expected]

    def _near(self, expected):
        for _, centre, scale, logit in self.people:
            if abs(centre - expected.centre) < BASIN * scale:
                yield seen(centre, scale, logit)

    def search(self, frame, time, known, lost):
        free = [p for p in self.people if all(abs(p.centre - k.centre) > p.scale for k in known)]
        return [seen(*p[1:]) for p in free if p.logit > -1 and (self.searches or not time)]

    def refine(self, frame, faces):
        self.refined += len(faces)
        return faces


def play(scenes, frames=None, times=None, max_faces=None, script=None, settings=SETTINGS):
    script = script or Script()
    face_list, reports = FaceList(lambda: script, DetectionSettings(), settings, 0.4, max_faces), []
    for n, script.people in enumerate(scenes):
        frame = Picture(frames[n] if frames else drawn(script.people))
        tracks = face_list.update(frame, times[n] if times else None)
        reports.append(
            [Report(t.id, t.face.centre, probability(t.face.logit), t.predicted) for t in tracks]
        )
    return reports


def ids(reports):
    return [[each.id for each in faces] for faces in reports]


ANN, BOB = Person(1, 100 + 120j), Person(2, 100 + 120j)


@given(st.complex_numbers(max_magnitude=200), st.integers(0, 99))
def test_the_filter_learns_a_velocity_in_seconds_whatever_frames_are_dropped(velocity, seed):
    motion, time = MotionFilter(0j, 20 + 0j, 0.03, SETTINGS), 0
    for seconds in np.random.default_rng(seed).integers(1, 5, 30) / 30:
        motion.predict(seconds)
        error = abs(motion.centre - velocity * (time := time + seconds))
        motion.update(velocity * time, 20 + 0j, 0.03)
    assert error <= 0.3 * abs(velocity) * seconds + 1e-6


def test_the_filter_weighs_a_reading_by_the_networks_uncertainty():
    ends = []
    for sigma in (0.01, 1.0):
        motion = MotionFilter(0j, 20 + 0j, 0.03, SETTINGS)
        motion.predict(1 / 30)
        prior = motion.sigma
        motion.update(4 + 0j, 20 + 0j, sigma)
        assert motion.centre == pytest.approx(4 * prior**2 / (prior**2 + sigma**2), rel=0.01)
        ends.append(motion.centre.real)
    assert ends[0] > 3.8 > 0.2 > ends[1]


def test_a_track_needs_more_to_start_than_to_go_on():
    weak = [ANN._replace(logit=0.6)]
    assert ids(play([weak] * 5 + [[ANN]] + [weak] * 30)) == [[]] * 5 + [[0]] * 31


@pytest.mark.parametrize("rate", [10, 30, 120])
@pytest.mark.parametrize(("seconds", "id_after"), [(1.7, 0), (2.3, 1)])
def test_a_hidden_face_keeps_its_id_for_two_seconds_at_any_rate(rate, seconds, id_after):
    scenes = [[ANN]] * 3 + [[]] * round(seconds * rate) + [[ANN]]
    found = ids(play(scenes, times=[n / rate for n in range(len(scenes))]))
    assert found[3:] == [[]] * (len(scenes) - 4) + [[id_after]]


@pytest.mark.parametrize(("jump", "id_after"), [(2, 0), (11, 1)])
def test_the_gate_lets_a_jerk_through_but_not_a_leap(jump, id_after):
    assert ids(play([[ANN]] * 9 + [[ANN._replace(centre=ANN.centre + 16 * jump)]]))[-1] == [
        id_after
    ]


@pytest.mark.parametrize("gap", [0, 10])
def test_another_person_in_the_same_place_gets_another_id(gap):
    assert ids(play([[ANN]] * 9 + [[]] * gap + [[BOB]] * 2))[-2:] == [[1], [1]]


def test_a_calm_face_does_not_turn_into_a_similar_one_but_may_be_half_covered():
    ann, bob = drawn([ANN]), drawn([BOB])
    similar, covered = cv2.addWeighted(ann, 0.5, bob, 0.5, 0), np.vstack([ann[:122], 0 * ann[122:]])
    covered[:, :60], covered[:, 140:], covered[160:] = ann[:, :60], ann[:, 140:], ann[160:]
    assert ids(play([[ANN]] * 41, [ann] * 40 + [similar]))[-1] == [1]
    assert ids(play([[ANN]] * 41, [ann] * 40 + [covered]))[-1] == [0]


def test_frames_that_share_a_time_are_still_followed():
    scenes = [[Person(1, 60 + 2 * n + 120j)] for n in range(60)]
    reports = play(scenes, times=[n // 30 for n in range(60)])
    assert ids(reports) == [[0]] * 60
    assert abs(reports[-1][0].centre - scenes[-1][0].centre) < 1


def test_a_face_that_is_only_carried_says_so_and_loses_confidence():
    scenes = [[Person(1, 60 + 2 * n + 120j, logit=8 if n < 9 else -9)] for n in range(99)]
    reports = play(scenes)
    carried = [faces[0] for faces in reports[9:] if faces]
    assert not any(faces[0].predicted for faces in reports[:9])
    assert 5 < len(carried) < 60
    assert all(each.predicted for each in carried)
    assert carried[-1].confidence < 0.65 < carried[0].confidence
    assert abs(carried[-1].centre - scenes[8 + len(carried)][0].centre) < 4


def test_a_shaking_camera_does_not_take_a_face_out_of_the_basin():
    shifts = np.random.default_rng(0).integers(-14, 15, (20, 2)) @ (1, 1j)
    scenes = [[Person(1, 150 + 120j + shift, 12)] for shift in shifts]
    frames = [drawn(people, shift=shift) for people, shift in zip(scenes, shifts, strict=True)]
    reports = play(scenes, frames, script=Script(searches=False))
    assert [[(each.id, each.predicted) for each in faces] for faces in reports] == [
        [(0, False)]
    ] * 20


def test_max_faces_stays_on_its_face_until_a_much_larger_one_comes():
    rng, rivals = np.random.default_rng(0), [ANN, Person(2, 220 + 60j, 17)]
    scenes = [[each._replace(logit=rng.uniform(2, 9)) for each in rivals] for _ in range(20)]
    scenes = [[ANN], *scenes, rivals[1:], rivals, [*rivals, Person(3, 230 + 170j, 30)]]
    script = Script()
    assert ids(play(scenes, max_faces=1, script=script)) == [[0]] * 21 + [[], [0], [2]]
    assert script.refined < len(scenes)


def test_a_face_that_has_not_changed_is_not_read_again_but_a_blink_is():
    script, frame = Script(), drawn([ANN._replace(scale=30)])
    blinking = frame.copy()
    blinking[107:111, 83:87] -= 25
    play([[ANN._replace(scale=30)]] * 6, [frame] * 5 + [blinking], script=script)
    assert (script.readings, script.refined) == (0, 2)
    play([[ANN]] * 6, script=script, settings=replace(SETTINGS, unchanged=0))
    assert script.readings == 5


walks = st.tuples(st.floats(0, WIDTH), st.floats(0, HEIGHT), st.complex_numbers(max_magnitude=15))


@given(st.lists(walks, max_size=4), st.integers(1, 4))
def test_reports_are_sure_apart_and_in_order(paths, max_faces):
    scenes = [
        [Person(k, complex(x, y) + n * step) for k, (x, y, step) in enumerate(paths)]
        for n in range(12)
    ]
    for faces in play(scenes, max_faces=max_faces):
        assert [each.id for each in faces] == sorted({each.id for each in faces})
        assert len(faces) <= min(max_faces, len(paths))
        assert all(each.confidence >= probability(0.4) for each in faces)
        assert all(abs(a.centre - b.centre) > 8 for a in faces for b in faces if a is not b)


def cuts(frames):
    shots = Shots()
    return [n for n, frame in enumerate(frames) if shots.update(Picture(frame), n / 30).cut]


@pytest.mark.parametrize("bars", [0, 330])
def test_a_cut_is_found_between_bars_too(bars):
    frames = [np.pad(drawn([], room), ((0, 0), (bars, bars), (0, 0))) for room in (7, 7, 8, 8)]
    assert cuts(frames) == [2]


def test_a_pan_a_flash_and_a_change_of_light_are_no_cut():
    pan = [drawn([], shift=9 * n) for n in range(10)]
    assert cuts([*pan, 0 * pan[-1] + 255, pan[-1], pan[-1] // 3, pan[-1]]) == []
    assert cuts([drawn([], shift=n - 40) for n in range(80)]) == []


@pytest.mark.parametrize("length", [8, 45])
def test_no_id_passes_through_a_dissolve(length):
    first, second = drawn([ANN], 7), drawn([BOB], 8)
    shares = ((np.arange(length + 20) - 10) / length).clip(0, 1)
    frames = [cv2.addWeighted(first, 1 - share, second, share, 0) for share in shares]
    (cut,) = cuts(frames)
    assert 10 < cut <= 10 + length
    assert ids(play([[ANN]] * len(frames), frames))[-1] == [1]


class Blind(Search):
    def propose(self, pixels):
        raise NotImplementedError


def test_the_sweep_covers_the_frame_each_second_a_little_at_a_time():
    rng, search = np.random.default_rng(0), Blind((3.4, 32), 4, 16)
    frames = [Picture(rng.integers(256, size=(1080, 1920), dtype=np.uint8)) for _ in range(7)]
    sweep = Sweep(search, frames[0], 10.8, 45, SETTINGS)
    whole, *later = (sweep.due(frames[n % 7], n / 30, 1) for n in range(32))
    assert {tile for tiles in later for tile in tiles} == set(whole)
    work = [sum(tile.width * tile.height for tile in tiles) for tiles in (whole, *later)]
    assert max(work[1:]) < work[0] / 4


def test_the_sweep_searches_only_about_what_has_changed():
    sweep = Sweep(Blind((3.4, 64), 4, 16), Picture(drawn([])), 7, 45, SETTINGS)
    frames = [
        drawn([]),
        drawn([]),
        drawn([Person(1, 200 + 60j, 8)]),
        drawn([Person(1, 200 + 60j, 8)]),
    ]
    (whole, _), still, (changed, *_), after = (
        sweep.due(Picture(frame), n, 0) for n, frame in enumerate(frames)
    )
    assert still == after == []
    assert abs(changed.centre - (200 + 60j)) < 10
    assert changed.width < whole.width / 2
