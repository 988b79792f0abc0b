import os
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from hypothesis import settings
from PIL import Image

import facepyramid
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS, crossing_portraits
from facepyramid.media.images.pictures import read_pixels
from facepyramid.media.video.writing import write_video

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
    # Lossless, because two runs of x264 do not give the same pixels otherwise.
    with write_video(path, settings={"qp": "0", "preset": "veryfast"}) as writer:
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


@pytest.fixture(scope="session")
def tiny_root(tmp_path_factory):
    """The two portraits under the public sets' names."""
    root = tmp_path_factory.mktemp("data")
    rows = ["image,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"]
    for name, (right, left) in PORTRAIT_EYES.items():
        rows += [
            f"{name},{s},{right.real},{right.imag},{left.real},{left.imag}"
            for s in ("train", "val")
        ]
    for name in ("cuhk", "aflw", "caltech"):
        shutil.copytree(PORTRAITS, root / name)
        (root / name / "faces.csv").write_text("\n".join(rows))
    (root / "backgrounds").mkdir()
    for n in range(2):
        blocks = np.random.default_rng(n).integers(256, size=(20, 20), dtype=np.uint8)
        Image.fromarray(blocks).resize((200, 200)).save(root / "backgrounds" / f"{n}.png")
    return root


@pytest.fixture(scope="session")
def tiny_overrides(tiny_root):
    """Overrides for a run of seconds."""
    return [
        f"data.root={tiny_root}",
        f"data.cache={tiny_root / 'cache'}",
        "steps=6",
        "steps_per_epoch=3",
        "val_batches=1",
        "examples.batch_size=16",
        "threads=1",
        "trainer.accelerator=cpu",
        "trainer.log_every_n_steps=1",
        "trainer.enable_progress_bar=false",
    ]


@pytest.fixture(scope="session")
def tiny_config(tiny_overrides):
    def configure(experiment, *overrides):
        small = ["examples.size=48"] * experiment.startswith("proposer")
        settings = list(tiny_overrides)
        if experiment.startswith("behnke"):
            settings[:1] = [f"{settings[0]}/cuhk", "start_from=null"]
            small = ["examples.batch_size=4", "val_batch_size=2"]
        elif experiment == "quickstart":
            del settings[0]
        elif experiment == "restore":
            settings[:2] = ["data.count=64", "val_batch_size=8"]
        elif experiment.startswith("park"):
            small = ["examples.scenes=4", "module.mined=4", "module.refit_steps=2"]
        with initialize_config_module("facepyramid.configs", version_base="1.3"):
            return compose(
                "train",
                [f"experiment={experiment}", "name=tiny", *settings, *small, *overrides],
            )

    return configure
