import os
import threading
import time
from pathlib import Path

import pytest
from hypothesis import settings

import facepyramid
from facepyramid.data.motion import PORTRAITS, crossing_portraits
from facepyramid.media.pictures import read_pixels
from facepyramid.media.video_writer import write_video

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FACEPYRAMID_DATA", default))
    if not (folder / "bioid").is_dir():
        pytest.skip(f"needs the research data, which is not in {folder}")
    return folder


@pytest.fixture(scope="session")
def detector():
    return facepyramid.Detector()


@pytest.fixture(scope="session")
def astronaut():
    return read_pixels(PORTRAITS / "astronaut.jpg")


@pytest.fixture(scope="session")
def crossing():
    """The frames of the demo clip, and each one's true eyes."""
    return tuple(zip(*crossing_portraits(), strict=True))


@pytest.fixture(scope="session")
def crossing_file(crossing, tmp_path_factory):
    path = tmp_path_factory.mktemp("clips") / "crossing.mp4"
    with write_video(path) as writer:
        for index, frame in enumerate(crossing[0]):
            writer.write(frame, index / 30)
    return path


@pytest.fixture
def camera(monkeypatch, crossing):
    """Camera 0 shows the demo clip's first frame, 200 times a second."""

    class Camera:
        released = threading.Event()

        def __init__(self, number):
            self.isOpened = lambda: number == 0
            self.release = self.released.set

        def read(self):
            time.sleep(0.005)
            return True, crossing[0][0][..., ::-1]

    monkeypatch.setattr("cv2.VideoCapture", Camera)
    return Camera
