import pickle

import numpy as np
import pytest
import torch

from facepyramid import Detector, InputError, Tracker
from facepyramid.data.formats.bioid import read_bioid
from facepyramid.data.synthetic.motion import Actor, render
from facepyramid.evaluation.clips import score_clip
from facepyramid.face import d_eye
from facepyramid.inference.networks import load_network
from facepyramid.pose import Pose
from facepyramid.pyramid import Pyramid, Template

MODELS = ["behnke", "liu", "park", "verma"]
STAGE = np.full((216, 288, 3), 200, np.uint8)
HERE = Pose.of(42, 0, 140, 95)


def scene(path, frames):
    return zip(*render(STAGE, [Actor.from_portrait("astronaut.jpg", path)], frames), strict=True)


@pytest.fixture(scope="module")
def still():
    (picture,), (eyes,) = scene(lambda n: HERE, 1)
    return picture, eyes[0]


@pytest.mark.parametrize("model", MODELS)
def test_each_model_finds_and_refines_a_face(model, still):
    detector = pickle.loads(pickle.dumps(Detector(model=model, min_eye_distance=25)))
    (face,) = detector(still[0])
    assert d_eye(face.points[:2], still[1]) < 0.2
    assert face.visibility.tolist() == [1, 1, 0, 0, 0]
    assert face.yaw is face.quality is face.eye_openness is None
    off = still[1] + 6 - 5j
    (face,) = detector.refine(still[0], [np.stack([off.real, off.imag], 1)])
    assert d_eye(face.points[:2], still[1]) < 0.15


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (120, 160)])
def test_blank_pictures_hold_no_face(model, shape):
    blank, tracker = np.zeros(shape, np.uint8), Tracker(model=model)
    assert Detector(model=model)(blank) == []
    assert [tracker.update(blank) for _ in range(12)] == [[]] * 12


@pytest.mark.parametrize("model", MODELS)
def test_each_model_follows_a_face_and_drops_it_when_it_leaves(model):
    pictures, truth = scene(lambda n: Pose(HERE.centre + n / 2, HERE.axis) if n < 30 else None, 38)
    tracker = Tracker(model=model, min_eye_distance=30)
    found = list(map(tracker.update, pictures))
    result = score_clip(found[10:30], truth[10:30])
    assert result.frames.within(0.25) == 1
    assert result.id_switches == result.frames.false_faces == 0
    assert not any(found[35 if model == "behnke" else 31 :])
    tracker.reset()
    assert list(map(tracker.update, pictures[:8])) == found[:8]


def test_park_follows_a_roll_that_the_scan_cannot_see():
    pictures, truth = scene(lambda n: Pose.of(42, n * 0.06, 140, 105), 25)
    found = list(map(Tracker(model="park", min_eye_distance=30).update, pictures))
    assert score_clip(found, truth).frames.within(0.12) == 1


def test_park_has_no_gauss_newton_step():
    with pytest.raises(InputError, match="climbs by autograd"):
        Detector(model="park", ascent="gauss_newton")


def test_behnke_tracks_with_one_iteration_a_frame(still, monkeypatch):
    iterations, forward = [], Pyramid.forward

    def counted(self, inputs, steps=1, state=None):
        iterations.append(steps)
        return forward(self, inputs, steps, state)

    monkeypatch.setattr(Pyramid, "forward", counted)
    tracker = Tracker(model="behnke")
    found = [tracker.update(still[0]) for _ in range(10)]
    assert iterations == [1] * 10
    assert found[0] == []
    assert found[-1][0].points == pytest.approx(
        Detector(model="behnke")(still[0])[0].points, abs=0.01
    )
    Detector(model="behnke", iterations=4)(still[0])
    assert iterations[-1] == 4


def test_behnke_starts_afresh_when_its_activity_runs_away(still):
    tracker = Tracker(model="behnke")
    first = [tracker.update(still[0]) for _ in range(10)]
    stream = tracker._list._stream
    stream.state = [torch.full_like(each, 1e6) for each in stream.state]
    assert tracker.update(still[0]) == []
    again = [tracker.update(still[0]) for _ in range(10)]
    assert list(map(len, again)) == list(map(len, first))
    assert again[-1][0].points == pytest.approx(first[-1][0].points, abs=0.01)


def test_the_shipped_localiser_keeps_its_signs():
    modules = load_network("localiser", "behnke").modules()
    assert all((t.weight * t.signs >= 0).all() for t in modules if isinstance(t, Template))


def test_behnke_hardly_misses_a_face_of_bioid(shared_data):
    detector, errors = Detector(model="behnke", min_confidence=0), []
    for picture in read_bioid(shared_data / "bioid", "test"):
        errors.append(d_eye(detector(picture.path)[0].points[:2], picture.faces[0, :2]))
    assert np.mean(np.array(errors) >= 0.25) <= 0.004


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("model", MODELS)
def test_cuda_agrees_with_the_cpu(model, still):
    def last(device):
        tracker = Tracker(model=model, min_eye_distance=25, device=device)
        return [tracker.update(still[0]) for _ in range(8)][-1][0].points

    assert last("cuda") == pytest.approx(last("cpu"), abs=2)
