import shutil

import numpy as np
import pytest
from hydra import compose, initialize_config_module
from PIL import Image

from facepyramid.data.motion import PORTRAIT_EYES, PORTRAITS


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
        elif experiment == "park":
            small = ["examples.scenes=4", "module.mined=4", "module.refit_steps=2"]
        with initialize_config_module("facepyramid.configs", version_base="1.3"):
            return compose(
                "train",
                [f"experiment={experiment}", "name=tiny", *settings, *small, *overrides],
            )

    return configure
