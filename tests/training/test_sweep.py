import re
import subprocess
import sys

from facepyramid.training.checkpoints import read_checkpoint
from facepyramid.training.sweep import job_name


def swept(folder, *arguments):
    """How the command ended, and its table's rows."""
    command = [sys.executable, "-m", "facepyramid", "train", "--multirun", *arguments]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    lines = re.findall(r"^\|(.*)\|$", ended.stdout, re.MULTILINE)
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in lines)
    assert ended.stdout.endswith("|\n")
    return ended, [dict(zip(header, row, strict=True)) for row in rows]


def test_a_sweep_that_grows_runs_only_its_new_jobs(tmp_path, tiny_overrides):
    sweep = "experiment=eyes", *tiny_overrides
    ended, first = swept(tmp_path, *sweep, "optimizer.lr=1e12,0.001")
    assert ended.returncode == 1
    assert "diverged" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert [bool(row["val/error"]) for row in first] == [True, False]
    (run,) = tmp_path.glob("runs/eyes-sweep/*optimizer.lr=0.001,*")
    assert read_checkpoint(run)["global_step"] == 6

    ended, second = swept(tmp_path, "optimizer.lr=0.002,0.001", *sweep, "workers=0")
    assert re.findall(r"lr=([\d.]+),.*: (starting|already finished)", ended.stdout) == [
        ("0.002", "starting"),
        ("0.001", "already finished"),
    ]
    assert [second[0], second[2]] == first
    assert second[1]["optimizer.lr"] == "0.002"
    assert second[1]["val/error"] not in ("", second[0]["val/error"])


def test_a_sweep_of_experiments_through_the_launcher_that_slurm_uses(tmp_path, tiny_overrides):
    # While the experiment is open, Hydra knows none of its keys.
    small = [each.replace("examples.", "++examples.") for each in tiny_overrides]
    sweep = "hydra/launcher=submitit_local", "experiment=eyes,screen", *small
    ended, rows = swept(tmp_path, *sweep)
    assert ended.returncode == 0
    assert [row["experiment"] for row in rows if row["val/loss"]] == ["eyes", "screen"]
    runs = sorted(tmp_path.glob("runs/mixed-sweep/*/last.ckpt"))
    parts = [read_checkpoint(run)["facepyramid"]["config"]["part"] for run in runs]
    assert parts == ["eyes", "screen"]


def test_a_jobs_name_is_its_recipe_and_what_is_swept():
    overrides = ["seed=2", "experiment=eyes", "data.root=/a/b", "+optimizer.lr=0.1", "threads=1"]
    assert job_name(overrides, {"seed"}) == "optimizer.lr=0.1,seed=2"
    assert job_name(overrides, {"threads"}) == "optimizer.lr=0.1,seed=2,threads=1"
    assert job_name(["pyramid@network.pyramid=behnke"], ()) == "pyramid@network.pyramid=behnke"
    assert job_name(["threads=1"], ()) == "defaults"


def test_any_value_makes_a_folders_name_of_its_own():
    values = "../a/b", ".._a_b", "..:a:b", "é" * 300 + "1", "é" * 300 + "2"
    names = {job_name([f"start_from={value}"], ()) for value in values}
    assert len(names) == len(values)
    assert all(re.fullmatch(r"start_from=[\w.-]{1,220}", name, re.ASCII) for name in names)
