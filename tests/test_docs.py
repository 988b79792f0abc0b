"""The manual's Python and commands run. A `console` block needs hardware or downloads, so its
commands are only parsed."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir
from PIL import Image

import facepyramid
from facepyramid import cli, configs
from facepyramid.data.synthetic.motion import PORTRAITS
from facepyramid.media.video.writing import write_video
from facepyramid.training.config.checking import checked
from facepyramid.training.run import train

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALL = "steps=2 steps_per_epoch=2 val_batches=1 val_batch_size=8 examples.batch_size=16"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def commands(page, language):
    lines = "".join(blocks(page, language)).splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("facepyramid")
    ]


def configured(overrides, *more):
    with initialize_config_dir(configs.__path__[0], version_base="1.3"):
        name = next(each for each in overrides if "experiment=" in each).partition("=")[2]
        return compose("train", [f"name={name}", *overrides, *more])


@pytest.fixture
def desk(tmp_path, monkeypatch, crossing, tiny_root):
    """A folder with every file that the manual names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copy(PORTRAITS / "astronaut.jpg", "photo.jpg")
    shutil.copytree(tiny_root, "DATA", ignore=shutil.ignore_patterns("cache"))
    for folder in ("holiday", "my-faces", "DATA/mine"):
        shutil.copytree(tiny_root / "cuhk", folder)
    labels = Path("my-faces/faces.csv")  # `data check` wants no picture in two splits.
    labels.write_text(labels.read_text().replace(".jpg,val", "-val.jpg,val"))
    for picture in list(labels.parent.glob("*.jpg")):
        shutil.copy(picture, picture.with_stem(f"{picture.stem}-val"))
    for folder in ("frames", "my-clips"):
        Path(folder).mkdir(parents=True)
    Image.fromarray(crossing[0][0]).save("frames/0.png")
    with write_video(Path("clip.mp4")) as writer:
        for n in range(21):
            writer.write(crossing[0][n], n / 30)
    Path("clip.csv").write_text("frame,x,y,w,h\n0,30,100,80,90\n")
    rows = [
        ",".join(map(str, ["../clip.mp4", n, split, *crossing[1][n][1].view(float)]))
        for n in range(21)
        for split in ("train", "val")
    ]
    header = "image,frame,split,right_eye_x,right_eye_y,left_eye_x,left_eye_y"
    Path("my-clips/faces.csv").write_text("\n".join([header, *rows]))
    Path("mine.py").write_text("\n".join(blocks(ROOT / "docs" / "extending.md", "python")))


@pytest.mark.usefixtures("desk")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") or commands(page, "sh")],
    ids=lambda page: page.name,
)
def test_examples_run(page):
    for arguments in commands(page, "sh"):
        if arguments[0] != "train":
            assert cli.main(arguments) == 0, arguments
            continue
        cache = ["data.cache=cache"] * ("cache" in configured(arguments[1:]).data)
        config = configured(arguments[1:], *SMALL.split(), *cache, "threads=1")
        assert train(config, Path("runs", config.name))
    exec("\n".join(blocks(page, "python")), {})


@pytest.mark.usefixtures("desk")
def test_an_experiment_of_ones_own_trains():
    Path("conf/experiment").mkdir(parents=True)
    (overlay,) = blocks(ROOT / "docs" / "extending.md", "yaml")
    Path("conf/experiment/deep.yaml").write_text(overlay)
    command = f"train --config-dir conf experiment=deep data.root=DATA data.cache=cache {SMALL}"
    subprocess.run([sys.executable, "-m", "facepyramid", *command.split()], check=True)
    assert Path("runs/deep/last.ckpt").exists()


def test_the_other_commands_are_well_formed():
    shown = [arguments for page in PAGES for arguments in commands(page, "console")]
    assert len(shown) > 5
    for arguments in shown:
        if arguments[0] == "train":
            checked(configured([each.split(",")[0] for each in arguments if "=" in each]))
        else:
            assert cli._parser().parse_args(arguments).run


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                slugs = [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
                assert anchor in slugs, (page.name, anchor)


def test_the_public_names_stay():
    names = {"Detector", "Face", "Frame", "InputError", "Options", "Tracker", "detect", "track"}
    names |= {"blur"}
    assert names <= set(facepyramid.__all__) <= set(dir(facepyramid))
