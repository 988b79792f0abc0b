"""The Python in the manual runs."""

import re
import shutil
from pathlib import Path

import pytest

from facepyramid.data.motion import PORTRAITS

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/architecture.md"])
def test_examples_run(page, tmp_path, monkeypatch, crossing_file):
    shutil.copy(PORTRAITS / "astronaut.jpg", tmp_path / "photo.jpg")
    shutil.copy(crossing_file, tmp_path / "clip.mp4")
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
