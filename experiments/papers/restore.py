"""The table and the figure of docs/restore.md, from a run of `experiment=restore`."""

import argparse
from pathlib import Path

import torch

from experiments import plots
from facepyramid.data.synthetic.digits import DamagedDigits, Digits
from facepyramid.pyramid import Restorer
from facepyramid.training.checkpoints import read_checkpoint
from facepyramid.training.modules.restorer import psnr
from facepyramid.training.resuming import trained_network

ITERATIONS = 1, 2, 3, 4, 8, 30
COUNT, SHOWN = 1000, 6


@torch.inference_mode()
def main(run, figure_path):
    config = read_checkpoint(run)["facepyramid"]["config"]
    damage = {key: config["examples"][key] for key in ("occluder", "noise")}
    batch = DamagedDigits(Digits(config["data"]["size"], COUNT, "test"), COUNT, 0, **damage)[0]
    restored = trained_network("restorer", run, Restorer)(batch["damaged"], max(ITERATIONS))
    columns = {"input": batch["damaged"]} | {f"t = {t}": restored[t - 1] for t in ITERATIONS}

    print(f"| PSNR, dB | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 1) + "|")
    for name, where in (("whole picture", ...), ("under the occluder", batch["covered"])):
        scores = (psnr((each - batch["clean"])[where].square()) for each in columns.values())
        print(f"| {name} | {' | '.join(f'{score:.1f}' for score in scores)} |")

    columns["clean"] = batch["clean"]
    figure, axes = plots.picture_grid(SHOWN, len(columns))
    figure.set_size_inches(len(columns) * 0.85, SHOWN * 0.85 + 0.25)
    for column, (name, pictures) in zip(axes.T, columns.items(), strict=True):
        column[0].set_title(name)
        for axis, picture in zip(column, pictures, strict=False):
            axis.imshow(picture, vmin=0, vmax=1)
    plots.save(figure, figure_path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", type=Path, default=Path("runs/restore"))
    parser.add_argument("--figure", type=Path, default=Path("docs/figures/restore.webp"))
    main(*vars(parser.parse_args()).values())
