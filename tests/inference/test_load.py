import gc
import multiprocessing
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from torch.utils.data import DataLoader, Dataset

from facepyramid import Detector, Tracker
from facepyramid.inference.runtime.engine import OnnxEngine


class Faces(Dataset):
    def __init__(self, detector, picture):
        self.detector, self.picture = detector, picture

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return self.detector(self.picture)[0].landmarks


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_used_detector_works_in_a_data_loaders_forked_workers(astronaut, threads):
    faces = Faces(Detector(threads=threads), np.repeat(np.repeat(astronaut, 3, 0), 3, 1))
    expected = faces[0]
    loader = DataLoader(faces, None, num_workers=1, multiprocessing_context="fork", timeout=30)
    np.testing.assert_array_equal(list(loader), [expected] * 2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_of_a_threaded_detector_exits():
    program = "import os, facepyramid; d = facepyramid.Detector(threads=2); os.fork() and os.wait()"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_a_detector_works_in_a_spawned_worker(detector, astronaut):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(detector, [astronaut]) == detector(astronaut)


def test_a_trackers_memory_stays_flat_while_faces_come_and_go(crossing):
    shown, empty = crossing[0][0][::2, ::2].copy(), crossing[0][0][::2, :1].repeat(240, 1)
    tracker, held = Tracker(), []
    tracemalloc.start()
    for n in range(400):
        faces = tracker.update(empty if n % 5 < 3 else shown, time=n)
        if n in (99, 399):
            gc.collect()  # It empties the interpreter's free lists.
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert min(face.id for face in faces) > 150
    assert held[1] - held[0] < 30_000


def test_pictures_that_share_the_networks_calls_get_their_own_faces(astronaut, monkeypatch):
    """As on a GPU."""
    crowd = np.tile(astronaut[30:210:2, 130:320:2], (3, 4, 1))
    pictures = [astronaut, 0 * astronaut, crowd, astronaut[9:300]]
    expected, calls, run = Detector(max_faces=10).batch(pictures), [], OnnxEngine.run
    monkeypatch.setattr(OnnxEngine, "pictures_at_once", 8)
    monkeypatch.setattr(OnnxEngine, "run", lambda *call: calls.append(call[1]) or run(*call))
    together = Detector(max_faces=10).batch(pictures)
    assert [len(faces) for faces in together] == [1, 0, 10, 1]
    for faces, alone in zip(together, expected, strict=True):
        np.testing.assert_allclose([f.points for f in faces], [f.points for f in alone], atol=0.3)
    assert calls.count("eyes") <= 2


def test_trackers_share_one_loaded_model(monkeypatch):
    Detector()
    monkeypatch.setattr("onnxruntime.InferenceSession", None)
    assert len([Tracker(max_faces=n + 1) for n in range(32)]) == 32
