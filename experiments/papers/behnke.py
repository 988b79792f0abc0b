"""The tables of docs/behnke.md, and Figs. 5 to 11 of the paper, from the runs of `make behnke`."""

import argparse
from pathlib import Path

import numpy as np
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.data import default_collate

from experiments import plots
from experiments.papers.behnke_recall import all_of, moved, recall, trained
from facepyramid.data.datasets.sequences import Sequences
from facepyramid.data.single_faces import SingleFaces
from facepyramid.evaluation.localisation import MISSED
from facepyramid.inference.networks import load_network

# Fig. 8: right by 40 pixels, left by 80, and back, a pixel an iteration.
SWING = np.cumsum([1] * 40 + [-1] * 80 + [1] * 40) + 0j
RUNAWAY = 100  # an output change of five times the blobs' whole activity
STILL_RUNS = ["behnke", "behnke_translated", "behnke_moving"]
OTHER_RUNS = ["shifted", "augmented", "augmented_moving", "large", "large_moving"]
OTHER_RUNS += ["short", "no_feedback", "no_lateral", "unsigned", "adam", "literal"]


class Study:
    def __init__(self, bioid, runs):
        self.runs, self.test = runs, SingleFaces(bioid, "test")

    def still(self, run, steps=10):
        examples = Sequences(self.test, 32, 0, in_order=True)
        return recall(trained(self.runs / run), all_of(examples), steps)

    def moving(self, run):
        examples = Sequences(self.test, 32, 0, length=21, in_order=True)
        return recall(trained(self.runs / run), all_of(examples))

    def swinging(self, run):
        pairs = zip(map(self.test.planes, range(len(self.test))), self.test.points, strict=True)
        paths = [moved(planes[0], points[:2], SWING) for planes, points in pairs]
        paths = [{name: values[0] for name, values in each.items()} for each in paths]
        batches = (default_collate(paths[n : n + 16]) for n in range(0, len(paths), 16))
        return recall(trained(self.runs / run), batches)

    def minutes(self, run):
        events = EventAccumulator(str(self.runs / run)).Reload().Scalars("train/loss")
        return (events[-1].wall_time - events[0].wall_time) / 60

    def table(self, runs):
        print("\n| Run | Minutes | Missed | Rejected to leave one miss | Mean d_eye of the rest |")
        print("|---" * 5 + "|")
        for run in runs:
            if (self.runs / run).exists():
                result = self.still(run)
                misses, means = result.rejection(10)
                rejected = np.argmax(misses <= 1)
                print(
                    f"| `{run}` | {self.minutes(run):.1f} | {result.missed(10):.2%} "
                    f"| {rejected / len(misses):.2%} | {means[rejected]:.3f} |"
                )


def report_dynamics(run, still, swinging):
    means, settled = still.errors.mean(0), swinging.errors[:, 10:].mean(1)
    for t in (5, 10, 100):
        print(
            f"{run}, iteration {t}: missed {still.missed(t):.2%}, mean d_eye {means[t - 1]:.3f}, "
            f"output change {np.median(still.change[:, t - 1]):.3f}, "
            f"{np.sum(still.change[:, t - 1] > RUNAWAY)} run away"
        )
    print(
        f"{run}, ±40 px: first picture {settled[0]:.3f}, median picture {np.median(settled):.3f}, "
        f"{np.mean(settled <= 0.075):.0%} at or under 0.075"
    )


def report_moving(run, moving):
    for t in (11, 21):
        means = moving.rejection(t)[1]
        print(
            f"{run}, iteration {t}: missed {moving.missed(t):.2%}, mean d_eye {means[0]:.3f}, "
            f"with 2.3% rejected {means[round(0.023 * len(means))]:.3f}"
        )


def draw_accuracy(results, path):
    """Figs. 6 and 11, for {label: (recall, iteration)}."""
    figure, (within, rejecting) = plots.panels(
        ("d_eye", "examples within it (%)"), ("rejected (%)", "mislocalised (% of all)")
    )
    for label, (result, iteration) in results.items():
        errors, misses = np.sort(result.errors[:, iteration - 1]), result.rejection(iteration)[0]
        share = 100 * np.arange(len(errors)) / len(errors)
        within.plot(errors, share, label=label)
        rejecting.step(share, 100 * misses / len(errors), where="post")
    within.axvline(MISSED, color="grey", linestyle=":")
    within.set(xlim=(0, 0.3), ylim=(0, 100))
    within.legend(loc="lower center")
    rejecting.set(xlim=(0, 10), ylim=(0, None))
    plots.save(figure, path)


def draw_time(result, path):
    """Figs. 7 and 10."""
    figure, axes = plots.panels(("iteration", "mean d_eye"), ("iteration", "mean output change"))
    for axis, values in zip(axes, (result.errors, result.change), strict=True):
        axis.semilogy(range(1, 22), values.mean(0)[:21], ".-")
        axis.set_xticks([1, 5, 10, 15, 21])
    plots.save(figure, path)


def draw_swing(result, path):
    """Fig. 8."""
    figure, (axis,) = plots.panels(("iteration", "d_eye"))
    time = np.arange(1, len(SWING) + 1)
    low, high = np.quantile(result.errors, [0.25, 0.75], axis=0)
    axis.fill_between(time, low, high, alpha=0.25, label="middle half of all test pictures")
    axis.plot(time, result.errors[0], label="the first test picture")
    axis.set(ylim=(0, 0.32), xticks=range(0, 161, 40))
    axis.legend()
    plots.save(figure, path)


@torch.inference_mode()
def portrait_outputs(network, moves):
    """The frames, and the outputs by iteration and resolution, for a portrait framed as BioID's."""
    picture, eyes = plots.portrait("astronaut.jpg")
    step = abs(eyes[1] - eyes[0]) / 68
    frames = moved(picture, eyes, moves, (eyes.mean() + 30j * step, step))["frames"]
    outputs = [[layer[0].sum(0) for layer in network.outputs(s)] for s in network(frames)]
    return network.inputs(frames[0]), outputs


def draw_recall(network, path):
    """Fig. 5."""
    inputs, outputs = portrait_outputs(network, np.zeros(1, complex))
    iterations = 1, 2, 3, 4, 5, 7, 10
    figure, axes = plots.picture_grid(3, 1 + len(iterations))
    for z, row in enumerate(axes[::-1]):
        row[0].imshow(inputs[z][0, 0])
        row[0].set_ylabel(f"layer {z}")
        for axis, t in zip(row[1:], iterations, strict=True):
            axis.imshow(outputs[t - 1][z], vmin=0, vmax=1)
    for axis, title in zip(axes[0], ("input", *(f"t = {t}" for t in iterations)), strict=True):
        axis.set_title(title)
    plots.save(figure, path)


def draw_tracking(network, path):
    """Fig. 9."""
    inputs, outputs = portrait_outputs(network, (np.arange(21) - 10) * (-1 - 1j))
    iterations = range(3, 22, 3)
    figure, axes = plots.picture_grid(3, len(iterations))
    for (shown, output, change), t in zip(axes.T, iterations, strict=True):
        shown.set_title(f"t = {t}")
        shown.imshow(inputs[0][t - 1, 0])
        output.imshow(outputs[t - 1][0], vmin=0, vmax=1)
        change.imshow(outputs[t - 1][0] - outputs[t - 2][0], vmin=-0.15, vmax=0.15)
    for axis, label in zip(axes[:, 0], ("input", "output", "change"), strict=True):
        axis.set_ylabel(label)
    plots.save(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bioid")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"))
    arguments = parser.parse_args()
    study = Study(arguments.bioid, arguments.runs)
    study.table(STILL_RUNS + [f"behnke_{name}" for name in OTHER_RUNS])

    print()
    stills = {run: study.still(run, 100) for run in STILL_RUNS}
    swings = {run: study.swinging(run) for run in STILL_RUNS}
    for run in STILL_RUNS:
        report_dynamics(run, stills[run], swings[run])
    report_moving("behnke_moving", moving := study.moving("behnke_moving"))
    for run in ("behnke_shifted", "behnke_augmented_moving", "behnke_large_moving"):
        if (study.runs / run).exists():
            report_dynamics(run, study.still(run, 100), study.swinging(run))
            report_moving(run, study.moving(run))

    path = {n: arguments.figures / f"behnke-{n}.webp" for n in range(5, 12)}
    original, translated = stills["behnke"], stills["behnke_translated"]
    # The paper's runs know only BioID's people and rooms, and fail on the portraits.
    shipped = load_network("localiser", "behnke")
    draw_recall(shipped, path[5])
    draw_accuracy({"original": (original, 10), "translated": (translated, 10)}, path[6])
    draw_time(original, path[7])
    draw_swing(swings["behnke_translated"], path[8])
    draw_tracking(shipped, path[9])
    draw_time(moving, path[10])
    draw_accuracy({f"iteration {t}": (moving, t) for t in (11, 21)}, path[11])


if __name__ == "__main__":
    main()
