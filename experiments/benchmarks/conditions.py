"""Labelled pictures made harder, and a still face under noise. Eyes are (2,) complex."""

import cmath

import cv2
import numpy as np

from experiments.benchmarks.harness import rgb
from facepyramid.data.formats.labels import read_faces_csv
from facepyramid.pose import MEAN_FACE, Pose


def rolled(most):
    def roll(rng, pixels, eyes):
        """About the face, on a canvas that keeps its size."""
        turn, centre = cmath.rect(1, np.radians(rng.uniform(-most, most))), Pose.fit(*eyes).centre
        shift = centre - turn * centre
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        size = pixels.shape[1::-1]
        return cv2.warpAffine(
            pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE
        ), turn * eyes + shift

    return roll


def half_in_shadow(rng, pixels, eyes):
    """One side keeps a quarter of its light."""
    across = _in_face_frame(pixels, eyes).real * rng.choice([-1, 1])
    return _bytes(pixels * (0.625 + 0.375 * np.tanh(10 * across))[..., None]), eyes


def dark(rng, pixels, eyes):
    """20% brightness, and noise of 3 grey levels."""
    return noisy(rng, 0.2 * pixels), eyes


def backlit(rng, pixels, eyes):
    """The head and shoulders keep 15% of their light, and all else is a bright wall."""
    at = _in_face_frame(pixels, eyes)
    head = np.hypot(at.real / 1.35, (at.imag + 0.2) / 1.85)
    shoulders = np.hypot(at.real / 3, (at.imag - 3.4) / 2)
    person = (0.5 + 10 * (1 - np.minimum(head, shoulders))).clip(0, 1).astype(np.float32)[..., None]
    return _bytes(person * 0.15 * pixels + (1 - person) * 230), eyes


def motion_blurred(rng, pixels, eyes):
    """Along a line of 0.3 eye distances, in any direction."""
    return smeared(pixels, cmath.rect(0.3 * abs(eyes[1] - eyes[0]), rng.uniform(0, 7))), eyes


def smeared(pixels, travel):
    """As if they moved by `travel`, x + iy, during the exposure."""
    side = 2 * int(abs(travel) / 2 + 1) + 1
    kernel, trail = (
        np.zeros((side, side)),
        (side + side * 1j + travel * np.linspace(-1, 1, 200)) / 2,
    )
    np.add.at(kernel, (trail.imag.astype(int), trail.real.astype(int)), 1 / 200)
    return cv2.filter2D(pixels, -1, kernel)


def masked(rng, pixels, eyes):
    """A plain oblong from the bridge of the nose to the chin, cheek to cheek."""
    at = _in_face_frame(pixels, eyes)
    covered = (abs(at.real) < 1) & (at.imag > -0.06) & (at.imag < 1.45)
    return _painted(pixels, covered, rng.integers(30, 230)), eyes


def barred(rng, pixels, eyes):
    """A black bar over both eyes, 1.8 by 0.4 eye distances."""
    at = _in_face_frame(pixels, eyes) - MEAN_FACE[:2].mean()
    return _painted(pixels, (abs(at.real) < 0.9) & (abs(at.imag) < 0.2), 0), eyes


def partly_covered(rng, pixels, eyes):
    """A plain disc on or near one eye, of any opacity from a half."""
    centre = rng.choice(MEAN_FACE[:2]) + cmath.rect(rng.uniform(0, 0.5), rng.uniform(0, 7))
    covered = abs(_in_face_frame(pixels, eyes) - centre) < rng.uniform(0.15, 0.45)
    opacity = min(rng.uniform(0.5, 1.5), 1)
    painted = _painted(pixels, covered, rng.integers(30, 230))
    return cv2.addWeighted(painted, opacity, pixels, 1 - opacity, 0), eyes


def changed(change, pictures):
    """The arrays and the (pictures, 1, 2) eyes of pictures with one face, after a `change`."""
    rng = np.random.default_rng(0)
    arrays, eyes = zip(*(change(rng, rgb(p), p.faces[0, :2]) for p in pictures), strict=True)
    return arrays, np.array(eyes)[:, None]


def crowd_of_portraits(data):
    """144 of them, in 1920×1080."""
    portraits = map(rgb, read_faces_csv(data / "cuhk" / "faces.csv", "val")[:144])
    tiles = np.array([cv2.resize(p, (120, 120), interpolation=cv2.INTER_AREA) for p in portraits])
    return tiles.reshape(9, 16, 120, 120, 3).swapaxes(1, 2).reshape(1080, 1920, 3)


def noisy(rng, pixels):
    return _bytes(pixels + 3 * rng.standard_normal((*pixels.shape[:2], 1), np.float32))


def steadiness(contender, pictures):
    """Medians over the pictures, as shares of the eye distance: the eyes' RMS distance from their
    mean while the picture stands still, and from their later mean two frames after it jumps 10
    pixels."""
    rng, scatters, lags = np.random.default_rng(0), [], []
    for pixels, eyes in pictures:
        follow, jumped = contender.finder(), np.roll(pixels, 10, 1)
        frames = [noisy(rng, pixels if n < 40 else jumped) for n in range(60)]
        found = list(map(follow, frames))
        if all(map(len, found[10:])):
            path = np.array([faces[0].points[:2] for faces in found[10:]]) / abs(eyes[1] - eyes[0])
            scatters.append(np.sqrt(path[:30].var(0).mean()))
            lags.append(np.sqrt((abs(path[32] - path[40:].mean(0)) ** 2).mean()))
    return np.median(scatters), np.median(lags)


def _in_face_frame(pixels, eyes):
    pose, (height, width) = Pose.fit(*eyes), pixels.shape[:2]
    return (np.arange(width) + 1j * np.arange(height)[:, None] - pose.centre) * (1 / pose.axis)


def _painted(pixels, where, grey):
    painted = pixels.copy()
    painted[where] = grey
    return painted


def _bytes(levels):
    return levels.round().clip(0, 255).astype(np.uint8)
