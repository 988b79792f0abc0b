"""Running a trained localiser over test pictures, and keeping what each iteration gave."""

from dataclasses import dataclass

import numpy as np
import torch

from facepyramid.data.canvas import CELL, Canvas
from facepyramid.data.datasets.examples import as_xy
from facepyramid.evaluation.localisation import MISSED, eye_errors, rejection_curve
from facepyramid.inference.networks import build_network
from facepyramid.pyramid.blobs import read_blobs
from facepyramid.training.checkpoints import network_weights, read_checkpoint


@dataclass
class Recall:
    """Each array is (examples, iterations)."""

    errors: np.ndarray
    confidence: np.ndarray
    change: np.ndarray  # of the outputs since the iteration before, summed over the cells

    def missed(self, iteration):
        return np.mean(self.errors[:, iteration - 1] >= MISSED)

    def rejection(self, iteration):
        return rejection_curve(self.errors[:, iteration - 1], self.confidence[:, iteration - 1])


def trained(run):
    checkpoint = read_checkpoint(run)
    config = checkpoint["facepyramid"]["config"]
    if checkpoint["global_step"] < config["steps"]:
        raise SystemExit(f"{run}: not finished")
    return build_network("localiser", config["network"], network_weights(checkpoint))


@torch.inference_mode()
def recall(network, batches, steps=None):
    parts = []
    for batch in batches:
        states = network(batch["frames"], steps)
        finest = torch.stack([network.outputs(state)[0] for state in states], 1)
        positions, confidence = read_blobs(finest)
        change = finest.diff(dim=1, prepend=0 * finest[:, :1]).abs().sum((2, 3, 4))
        parts.append((eye_errors(positions, batch["points"]), confidence.numpy(), change.numpy()))
    return Recall(*map(np.concatenate, zip(*parts, strict=True)))


def all_of(sequences):
    return (sequences[n] for n in range(-(-sequences.count // sequences.batch_size)))


def moved(picture, eyes, moves, view=None):
    """A batch of one picture, moved along a path."""
    centre, step = view or Canvas().fitted(picture)
    frames = Canvas().subsampled(picture, centre, step, 1j * step, list(moves))
    points = ((eyes - centre) / step + moves[:, None]) / CELL + Canvas().middle
    return {"frames": torch.from_numpy(frames)[None, :, None], "points": as_xy(points)[None]}
