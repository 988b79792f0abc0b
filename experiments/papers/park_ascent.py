"""FPGA on still faces, for docs/park.md: Fig. 1, the basins, and the ROC."""

import argparse
import copy
from pathlib import Path

import numpy as np
import torch

import facepyramid
from experiments import plots
from facepyramid.data.formats.labels import read_backgrounds
from facepyramid.data.single_faces import SingleFaces
from facepyramid.face import d_eye
from facepyramid.fpga import trace_ascent
from facepyramid.fpga.coarse_to_fine import STEPS_FROM_SCAN
from facepyramid.fpga.gaussian import Moments
from facepyramid.inference.detection.autograd import Windows
from facepyramid.inference.detection.detections import Detections
from facepyramid.inference.detection.patches import cut_patches
from facepyramid.inference.methods import open_method
from facepyramid.inference.runtime.model import PatchShape
from facepyramid.media.images.pictures import read_picture
from facepyramid.pose import MEAN_FACE, Pose

FINE_ONLY, COARSE_TO_FINE = (0, 15), (6, 9)
DISPLACEMENTS = np.arange(0, 0.81, 0.1)


def eyes_at(poses):
    return np.array([[pose.place(eye) for eye in MEAN_FACE[:2]] for pose in poses])


def fitted_on(faces, like):
    """Gaussians of the shipped shape, with their face classes fitted to these faces and mirrors."""
    gaussians = copy.deepcopy(like)
    poses = [Pose.fit(*points[:2]) for points in faces.points]
    for likelihood in (gaussians.coarse, gaussians.fine):
        moments = Moments(likelihood.face.projection.shape[1])
        patches = patches_at(likelihood, greys(faces), poses)
        moments.add(likelihood.features(torch.cat([patches, patches.flip(2)])))
        likelihood.face.fit(moments)
    return gaussians


def greys(faces):
    return [faces.planes(n)[0] for n in range(len(faces))]


def patches_at(likelihood, pictures, poses):
    cut = [
        cut_patches(picture, [pose], PatchShape(likelihood.size, likelihood.span))
        for picture, pose in zip(pictures, poses, strict=True)
    ]
    return torch.from_numpy(np.concatenate(cut)).float()


def climbed(gaussians, pictures, starts, steps=None):
    pairs = zip(pictures, starts, strict=True)
    windows = [Windows(picture, [start], gaussians.detector, "cpu") for picture, start in pairs]
    pixels, poses = torch.cat([w.pixels for w in windows]), torch.cat([w.starts for w in windows])
    if steps:
        ends = gaussians.climb(pixels, poses, steps=steps).poses[-1]
    else:
        ends = gaussians.climb_from_afar(pixels, poses)
    return [w.in_picture(end[None])[0] for w, end in zip(windows, ends, strict=True)]


def displaced_eyes(gaussians, pictures, eyes):
    print("| σ | Ascent | Median d_eye | Within 0.25 |\n" + "|---" * 4 + "|")
    for sigma in (0.06, 0.15):
        noise = np.random.default_rng(0).standard_normal((len(eyes), 4)).view(complex)
        starts = [Pose.fit(*each) for each in eyes + sigma * abs(np.diff(eyes)) * noise]
        for name, poses in (
            ("none", starts),
            ("15 fine steps", climbed(gaussians, pictures, starts, FINE_ONLY)),
            ("6 coarse, 9 fine", climbed(gaussians, pictures, starts, COARSE_TO_FINE)),
            ("the same, best of 5 starts", climbed(gaussians, pictures, starts)),
        ):
            errors = d_eye(eyes_at(poses), eyes)
            print(f"| {sigma} | {name} | {np.median(errors):.3f} | {np.mean(errors <= 0.25):.1%} |")


def draw_basins(gaussians, pictures, eyes, path):
    def learned(ascent):
        method = open_method(facepyramid.Options(ascent=ascent))
        return lambda starts: [
            method.align([picture], Detections.at([start])).poses[0]
            for picture, start in zip(pictures, starts, strict=True)
        ]

    ascents = {
        "Gaussian, fine only": lambda s: climbed(gaussians, pictures, s, FINE_ONLY),
        "Gaussian, coarse to fine": lambda s: climbed(gaussians, pictures, s, COARSE_TO_FINE),
        "Gaussian, and 5 starts": lambda s: climbed(gaussians, pictures, s),
        "learned, autograd": learned("autograd"),
        "learned, Gauss-Newton": learned("gauss_newton"),
    }
    directions = np.random.default_rng(0).standard_normal((len(eyes), 4))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    truth = [Pose.fit(*each) for each in eyes]
    figure, (axis,) = plots.panels(("length of the start's offset", "ends within 0.25 (%)"))
    for name, ascent in ascents.items():
        shares = []
        for length in DISPLACEMENTS:
            starts = [pose.moved(length * d) for pose, d in zip(truth, directions, strict=True)]
            shares.append(100 * np.mean(d_eye(eyes_at(ascent(starts)), eyes) <= 0.25))
        axis.plot(DISPLACEMENTS, shares, ".-", label=name)
    figure.set_figwidth(6.4)
    figure.legend(loc="outside right center")
    plots.save(figure, path)


def draw_fig_1(gaussians, path):
    figure = plots.plt.figure(figsize=(8.4, 3.6))
    grid = figure.add_gridspec(2, 5)
    curves, fine = figure.add_subplot(grid[:, 3:]), gaussians.fine
    offsets = {
        "astronaut.jpg": (0.12, -0.2, 0.14, 0.1),
        "grace_hopper.jpg": (-0.1, 0.2, -0.14, 0.08),
    }
    for row, (name, offset) in enumerate(offsets.items()):
        picture, eyes = plots.portrait(name)
        truth = Pose.fit(*eyes)
        window = Windows(picture, [truth.moved(offset)], gaussians.detector, "cpu")
        poses, likelihoods = (
            each[:, 0] for each in trace_ascent(fine, window.pixels, window.starts)
        )
        curves.plot(likelihoods, ".-", color=f"C{row}")
        view = Pose(truth.centre, truth.scale)
        for column, step in enumerate((0, 5, 15)):
            axis, (pose,) = figure.add_subplot(grid[row, column]), window.in_picture(poses[[step]])
            axis.imshow(cut_patches(picture, [view], PatchShape(160, 4))[0], extent=(-2, 2, 2, -2))
            square = fine.span / 2 * np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j, 1 + 1j])
            for points, style in ((square, "-"), (MEAN_FACE[:2], "+")):
                shown = (pose.place(points) - view.centre) / view.axis
                axis.plot(shown.real, shown.imag, style, color=f"C{row}")
            axis.set_title("" if row else f"iteration {step}" if step else "start")
            axis.set_axis_off()
    curves.set(xlabel="iteration", ylabel="log likelihood", xticks=range(0, 16, 5))
    plots.save(figure, path)


def candidates(method, picture, eyes=None):
    """The scan's finds, each with its picture: all, or the surest one on the given eyes."""
    proposals = list(method.scan([picture]))
    if eyes is not None:
        on_face = [each for each in proposals if d_eye(eyes_at([each.pose]), eyes) <= 0.5]
        proposals = sorted(on_face, key=lambda each: -each.logit)[:1]
    return [(picture, each) for each in proposals]


def draw_roc(method, faces, others, path):
    gaussians, scores = method.gaussians, []
    for group in (faces, others):
        pictures, starts = [each[0] for each in group], [each[1].pose for each in group]
        before, after = (
            gaussians.fine.distances(patches_at(gaussians.fine, pictures, poses))
            for poses in (starts, climbed(gaussians, pictures, starts, STEPS_FROM_SCAN))
        )
        scores.append(
            {
                "Liu's decision in the scan": np.array([each[1].logit for each in group]),
                "face likelihood, before": -before[:, 0].numpy(),
                "face likelihood, after": -after[:, 0].numpy(),
                "Bayes decision, before": gaussians.fine.logit(before).numpy(),
                "Bayes decision, after": gaussians.fine.logit(after).numpy(),
            }
        )
    print(f"\n{len(faces)} faces, {len(others)} non-faces\n")
    print("| Score | Faces kept at 1% of non-faces | at 10% | Area |\n" + "|---" * 4 + "|")
    figure, (axis,) = plots.panels(("non-faces kept (%)", "faces kept (%)"))
    for n, (name, positive) in enumerate(scores[0].items()):
        kept = (positive > np.sort(scores[1][name])[::-1, None]).mean(1)
        at = [f"{kept[round(share * len(kept))]:.1%}" for share in (0.01, 0.1)]
        print(f"| {name} | {' | '.join(at)} | {kept.mean():.3f} |")
        style = {"color": f"C{(n + 1) // 2}", "linestyle": "--" if "before" in name else "-"}
        axis.semilogx(
            100 * np.arange(1, len(kept) + 1) / len(kept), 100 * kept, label=name, **style
        )
    figure.set_figwidth(6.4)
    figure.legend(loc="outside right center")
    plots.save(figure, path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"))
    arguments = parser.parse_args()
    train, test = (SingleFaces(arguments.data / "bioid", split) for split in ("train", "test"))
    pictures, eyes = greys(test), test.points[:, :2]
    method = open_method(facepyramid.Options(model="park", min_eye_distance=24))

    displaced_eyes(fitted_on(train, method.gaussians), pictures, eyes)
    draw_fig_1(method.gaussians, arguments.figures / "park-1.webp")
    draw_basins(method.gaussians, pictures[::3], eyes[::3], arguments.figures / "park-basin.webp")
    faces = [c for pair in zip(pictures, eyes, strict=True) for c in candidates(method, *pair)]
    scenes = (
        read_picture(each.path, colour=False)
        for each in read_backgrounds(arguments.data / "backgrounds", "val")
    )
    others = [each for scene in scenes for each in candidates(method, scene)]
    draw_roc(method, faces, others, arguments.figures / "park-roc.webp")


if __name__ == "__main__":
    main()
