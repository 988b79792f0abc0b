import multiprocessing
import tracemalloc

import numpy as np
import pytest
from torch.utils.data import DataLoader, Dataset

from facepyramid import Detector, Tracker
from facepyramid.inference.lockstep import Lockstep
from facepyramid.inference.runtime.engine import OnnxEngine
from facepyramid.inference.runtime.model import Model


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


def test_a_detector_works_in_a_spawned_worker(detector, astronaut):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(detector, [astronaut]) == detector(astronaut)


def test_a_trackers_memory_stays_flat_while_faces_come_and_go(crossing):
    shown, empty = crossing[0][0][::2, ::2].copy(), crossing[0][0][::2, :1].repeat(240, 1)
    tracker, held = Tracker(), []
    tracemalloc.start()
    for n in range(400):
        faces = tracker.update(empty if n % 5 < 3 else shown, time=n)
        held.append(tracemalloc.get_traced_memory()[0] - 40 * n)  # less this list
    tracemalloc.stop()
    assert min(face.id for face in faces) > 150
    assert held[-1] - held[99] < 20_000


def test_lockstep_batches_calls_and_gives_each_its_own_outputs(astronaut):
    engine, batches = OnnxEngine(Model.open("default"), 1), []

    class Counted:
        def run(self, part, pixels):
            batches.append(len(pixels))
            return engine.run(part, pixels)

    def work(engine, n):
        patches = np.stack([astronaut[9 * n + i :, :32, 0][:32] for i in range(n + 1)])
        return [engine.run("eyes", patches)[0] for _ in range(n)]

    lockstep = Lockstep(Counted())
    together = lockstep.map(lambda n: work(lockstep, n), range(4))
    assert batches == [9, 7, 4]
    for n, outputs in enumerate(together):
        np.testing.assert_allclose(outputs, work(engine, n), atol=1e-5)
    with pytest.raises(KeyError):
        lockstep.map(
            lambda part: lockstep.run(part, astronaut[None, :32, :32, 0]), ["eyes", "ears"]
        )
