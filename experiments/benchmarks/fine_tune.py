"""Fine-tune the default model to film negatives, made from cuhk. Takes Hydra's overrides."""

import logging
import sys
import time
from pathlib import Path

import numpy as np

import facepyramid
from experiments import plots
from experiments.benchmarks.training_speed import configure
from facepyramid.data.formats.labels import POINTS, read_faces_csv
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS
from facepyramid.evaluation.report import THRESHOLDS, Report
from facepyramid.export.folder import export
from facepyramid.media.images.pictures import read_pixels, write_picture
from facepyramid.media.output.overlay import annotated
from facepyramid.training.run import train

FOLDER = Path("runs", "negatives")
FIGURE = FOLDER / "fine-tuning.webp"
PARTS = ("proposer", "likelihood", "eyes")


def make_set(cuhk):
    """1,000 faces to train on, and 495 to score."""
    rows = ["image,split," + ",".join(f"{point}_{axis}" for point in POINTS for axis in "xy")]
    for split, every in (("train", 10), ("val", 7)):
        for picture in read_faces_csv(cuhk / "faces.csv", split)[every - 1 :: every]:
            write_picture(FOLDER / f"{picture.path.stem}.png", 255 - picture.pixels(colour=False))
            numbers = ",".join(map(str, picture.faces[0].view(float)))
            rows.append(f"{picture.path.stem}.png,{split},{numbers}")
    (FOLDER / "faces.csv").write_text("\n".join(rows))


def main(data, *overrides):
    make_set(Path(data, "cuhk"))
    start, own = time.perf_counter(), ("data=own", f"data.root={FOLDER}", "start_from=default")
    for part in PARTS:
        train(configure(part, *own, "steps=1000", "val_batches=4", *overrides), FOLDER / part)
    print(f"Trained in {time.perf_counter() - start:.0f} s")
    export([FOLDER / part for part in PARTS], FOLDER / "model")

    figure, axes = plots.panels(("d_eye", "val faces within it (%)"), ("before", ""), ("after", ""))
    figure.set_size_inches(9, 2.8)
    negative = 255 - read_pixels(PORTRAITS / next(iter(PORTRAIT_EYES)), colour=False)[:280, 80:370]
    limits = np.linspace(0, 0.25, 101)
    print("| | d_eye ≤ 0.025 | 0.05 | 0.10 | 0.25 | Unmatched |\n" + "|---" * 6 + "|")
    for axis, model in zip(axes[1:], ("default", FOLDER / "model"), strict=True):
        detector, name = facepyramid.Detector(model=model), axis.get_xlabel()
        result = Report.of(detector, read_faces_csv(FOLDER / "faces.csv", "val")).score()
        shares = " | ".join(f"{100 * result.within(limit):.1f}" for limit in THRESHOLDS)
        print(f"| {name} | {shares} | {result.false_faces} |")
        axes[0].plot(limits, [100 * result.within(limit) for limit in limits], label=name)
        axis.imshow(annotated(negative, detector(negative)))
        axis.set(xticks=[], yticks=[], frame_on=False)
    axes[0].legend()
    plots.save(figure, FIGURE)


if __name__ == "__main__":
    logging.disable(logging.INFO)
    main(*sys.argv[1:])
