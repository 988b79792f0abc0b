"""The look that the papers' figures share."""

import matplotlib.pyplot as plt
import numpy as np

from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS
from facepyramid.media.images.pictures import read_picture

plt.switch_backend("agg")
plt.rcParams.update(
    {
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "legend.frameon": False,
        "image.cmap": "gray",
        "font.size": 9,
    }
)


def portrait(name):
    """A shipped portrait and its eyes: no figure may show a picture from the research sets."""
    return read_picture(PORTRAITS / name, colour=False), np.array(PORTRAIT_EYES[name])


def panels(*labels):
    """Side by side, each with its (x label, y label)."""
    figure, axes = plt.subplots(1, len(labels), figsize=(4.2 * len(labels), 2.8), squeeze=False)
    for axis, (x, y) in zip(axes[0], labels, strict=True):
        axis.set(xlabel=x, ylabel=y)
        axis.grid(alpha=0.3)
    return figure, axes[0]


def picture_grid(rows, columns):
    figure, axes = plt.subplots(rows, columns, figsize=(8.4, 6.6 * rows / columns + 0.3))
    for axis in axes.flat:
        axis.set(xticks=[], yticks=[], frame_on=False)
    return figure, axes


def save(figure, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110, pil_kwargs={"lossless": True})
    plt.close(figure)


def accuracy_against_time(points, highlighted, path):
    """`points` has each detector's milliseconds and its share of precisely found eyes."""
    figure, (axis,) = panels(("milliseconds a BioID picture", "both eyes within 5% (%)"))
    figure.set_size_inches(6, 3.4)
    for name, point in points.items():
        axis.plot(*point, "o", color="C0" if name in highlighted else "0.4")
        axis.annotate(name, point, (0, -13), textcoords="offset points", ha="center")
    axis.set(xscale="log", xlim=(0.3, 12), ylim=(0, 100))
    axis.set_xticks(ticks := [0.5, 1, 2, 5, 10], map(str, ticks))
    save(figure, path)


def calibration(curves, highlighted, path):
    """`curves` has, for each detector, its bins' mean confidence and their shares of real faces."""
    figure, (axis,) = panels(("confidence", "share that are real faces"))
    figure.set_size_inches(4.2, 3.8)
    axis.plot((0, 1), (0, 1), color="0.7", linestyle=":")
    for name, curve in curves.items():
        axis.plot(*curve, "o-", label=name, markersize=4, alpha=1 if name == highlighted else 0.45)
    axis.set(xlim=(0, 1.02), ylim=(0, 1.02))
    axis.legend(loc="lower right")
    save(figure, path)
