import json
from dataclasses import replace
from pathlib import Path

from facepyramid import Detector
from facepyramid.export.folder import export
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.runtime.settings import DetectionSettings
from facepyramid.pose import BROW_TO_CHIN, LANDMARKS, WHOLE_FACE
from facepyramid.training.run import train

OLD = Path(__file__).parents[1] / "fixtures" / "model-v2"
SMALL = "network.convolutions=[[8,8,4],[8,3,2]]", "network.hidden=8", "steps=3"


def test_each_part_brings_its_settings_and_the_screen_is_optional(tiny_config, tmp_path, astronaut):
    for part in ("screen", "likelihood"):
        train(tiny_config(part, *SMALL), tmp_path / part)
    folder, old, fresh = tmp_path / "model", Model.open(OLD), DetectionSettings()
    assert "screen" not in old.parts

    export([tmp_path / "screen"], folder, base=str(OLD))
    screened = Model.open(folder)
    assert list(screened.parts) == ["proposer", "screen", "likelihood", "eyes"]
    assert screened.detection == old.detection
    assert screened.detection.oval == BROW_TO_CHIN
    replace(screened, detection=replace(old.detection, screen_logit=-20.0)).write_manifest()

    train(tiny_config("eyes", *SMALL), tmp_path / "eyes")
    export([tmp_path / "eyes"], folder)
    assert Model.open(folder).detection.screen_logit == -20

    export([tmp_path / "likelihood"], folder)
    assert not list(folder.glob("screen.*"))  # It was not taught the new likelihood's faces.
    mixed = Model.open(folder).detection
    assert (mixed.oval, mixed.calibration) == (WHOLE_FACE, fresh.calibration)
    assert mixed.scale_step == old.detection.scale_step != fresh.scale_step
    manifest = json.loads((folder / "model.json").read_text())
    assert (manifest["format_version"], manifest["landmarks"]) == (3, list(LANDMARKS))
    for ascent in ("gauss_newton", "autograd"):
        detector = Detector(model=folder, min_confidence=0, ascent=ascent)
        assert detector.refine(astronaut, [(176, 72, 96, 100)])[0].yaw is not None
