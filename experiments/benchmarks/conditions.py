"""Labelled pictures made harder, and a still face under noise. Eyes are (2,) complex."""

import cmath

import cv2
import numpy as np

from facepyramid.pose import Pose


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


def motion_blurred(rng, pixels, eyes):
    """Along a line of 0.3 eye distances, in any direction."""
    reach, kernel = cmath.rect(0.15 * abs(eyes[1] - eyes[0]), rng.uniform(0, 7)), np.zeros((41, 41))
    trail = 20.5 + 20.5j + reach * np.linspace(-1, 1, 200)
    np.add.at(kernel, (trail.imag.astype(int), trail.real.astype(int)), 1 / 200)
    return cv2.filter2D(pixels, -1, kernel), eyes


def masked(rng, pixels, eyes):
    """A plain oblong from the bridge of the nose to the chin, cheek to cheek."""
    at = _in_face_frame(pixels, eyes)
    covered = (abs(at.real) < 1) & (at.imag > -0.06) & (at.imag < 1.45)
    return np.where(covered[..., None], np.uint8(rng.integers(30, 230)), pixels), eyes


def noisy(rng, pixels):
    return _bytes(pixels + 3 * rng.standard_normal((*pixels.shape[:2], 1), np.float32))


def steadiness(contender, pictures):
    """Medians over the pictures, as shares of the eye distance: the eyes' RMS distance from their
    mean while the picture stands still, and from their later mean two frames after it jumps 10
    pixels."""
    rng, scatters, lags = np.random.default_rng(0), [], []
    for pixels, eyes in pictures:
        follow, jumped = contender.start(), np.roll(pixels, 10, 1)
        frames = [noisy(rng, pixels if n < 40 else jumped) for n in range(60)]
        found = [contender.eyes(follow(frame), frame) for frame in frames]
        if all(map(len, found[10:])):
            path = np.array([faces[0] for faces in found[10:]]) / abs(eyes[1] - eyes[0])
            scatters.append(np.sqrt(path[:30].var(0).mean()))
            lags.append(np.sqrt((abs(path[32] - path[40:].mean(0)) ** 2).mean()))
    return np.median(scatters), np.median(lags)


def _in_face_frame(pixels, eyes):
    pose, (height, width) = Pose.fit(*eyes), pixels.shape[:2]
    return (np.arange(width) + 1j * np.arange(height)[:, None] - pose.centre) * (1 / pose.axis)


def _bytes(levels):
    return levels.round().clip(0, 255).astype(np.uint8)
