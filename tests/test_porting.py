"""The code of docs/porting.md, on only ONNX Runtime and NumPy, finds the package's faces."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import facepyramid
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.inference.runtime.model import Model

PAGE = (Path(__file__).parents[1] / "docs" / "porting.md").read_text("utf-8")
PROGRAM = "\n".join(
    [
        "import sys; sys.modules.update(dict.fromkeys('facepyramid cv2 PIL torch onnx'.split()))",
        *re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL),
        "print(json.dumps(list(detect(Model(sys.argv[1]), np.load(sys.argv[2])))))",
    ]
)
# The most by which each may differ. The first two are in eye distances, or 25 pixels if more.
LEEWAY = {"box": 0.04, "landmarks": 0.03}
LEEWAY_AS_IT_IS = {
    "confidence": 0.03,
    "yaw": 2,
    "pitch": 2,
    "visibility": 0.05,
    "eye_openness": 0.06,
}


@pytest.fixture(scope="module")
def group():
    """Wide enough for two tiles, with faces of several sizes and rolls, and one that is cut off."""
    picture = Image.new("RGB", (1101, 403), (90, 120, 100))
    places = [(1.5, 0, -170, 0), (0.7, 25, 380, -20), (0.3, -15, 640, 250), (0.45, 0, 960, 150)]
    for n, (zoom, roll, *corner) in enumerate(places):
        with Image.open(PORTRAITS / ("grace_hopper.jpg" if n % 2 else "astronaut.jpg")) as portrait:
            shown = portrait.resize([int(zoom * side) for side in portrait.size])
        picture.paste(shown.rotate(roll, Image.Resampling.BILINEAR), corner)
    return np.asarray(picture)


def settled_by_its_screen(model, folder):
    """The likelihood stands in as a screen with every head."""
    shutil.copytree(model.folder, folder)
    shutil.copy(folder / "likelihood.onnx", folder / "screen.onnx")
    replace(
        model,
        folder=folder,
        parts=model.parts | {"screen": model.parts["likelihood"]},
        checksums=model.checksums | {"screen.onnx": model.checksums["likelihood.onnx"]},
        detection=replace(model.detection, screen_calibration=model.detection.calibration),
    ).write_manifest()
    return folder


def always_mirrored(model, folder):
    """Sure faces then take the way of doubtful ones."""
    shutil.copytree(model.folder, folder)
    detection = replace(model.detection, settled_logit=99.0, doubtful_logits=(-2.5, 99.0))
    replace(model, folder=folder, detection=detection).write_manifest()
    return folder


@pytest.mark.parametrize("changed", [None, settled_by_its_screen, always_mirrored])
def test_the_page_gets_the_packages_faces(changed, group, tmp_path):
    model = Model.open("default")
    folder = changed(model, tmp_path / "model") if changed else model.folder
    np.save(tmp_path / "group.npy", group)
    command = [sys.executable, "-c", PROGRAM, folder, tmp_path / "group.npy"]
    ported = json.loads(subprocess.check_output(command))
    faces = facepyramid.detect(group, model=folder)
    assert len(faces) >= 4
    assert abs(len(ported) - len(faces)) <= sum(face.confidence < 0.6 for face in faces)
    for face in (face for face in faces if face.confidence >= 0.6):
        port = min(ported, key=lambda each: abs(np.subtract(each["box"], face.box)).max())
        leeways = {name: share * max(face.pose.scale, 25) for name, share in LEEWAY.items()}
        for name, leeway in (leeways | LEEWAY_AS_IT_IS).items():
            own = getattr(face, name)
            assert (port[name] is None) == (own is None), name
            assert own is None or abs(np.subtract(port[name], own)).max() < leeway, name
