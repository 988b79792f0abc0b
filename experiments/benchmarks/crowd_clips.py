"""Clips with exact truth: a camera pans, zooms and shakes over a crowd of WIDER FACE's."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np

from experiments.benchmarks.conditions import smeared
from experiments.benchmarks.harness import rgb
from facepyramid.data.formats.tracks import Tracks
from facepyramid.data.formats.wider import read_wider
from facepyramid.evaluation.subsets import listed

SIZE, RATE, FRAMES = (1280, 720), 30, 120
_CROWD = 10  # medium faces, at least
# A face counts when its √wh reaches this many pixels, and this share of it is in the frame.
_SMALLEST, _IN_FRAME = 32, 0.8
_EXPOSURE = 0.5  # of a frame's period
_SHAKES = 0, 3, 8  # RMS pixels along each axis; the clips take them in turn
_DROPPING, _LONGEST_DROP = 0.05, 5  # the chance that a run of frames is lost, and its most frames
_MIDDLE = complex(SIZE[0] - 1, SIZE[1] - 1) / 2


class Clip(NamedTuple):
    frames: list  # RGB
    seconds: list  # each one's time
    truth: list  # each one's `Tracks`


def crowd_clips(wider, count, for_tuning=False):
    """Every second crowd of the tuning pictures is kept for choosing a tracker's settings."""
    pictures = listed(read_wider(wider), wider / "tuning.txt")
    crowds = [each for each in pictures if each.levels["medium"].sum() >= _CROWD]
    crowds = crowds[int(for_tuning) :: 2]
    for n, crowd in enumerate(crowds[:: max(len(crowds) // count, 1)][:count]):
        yield _filmed(crowd, _SHAKES[n % len(_SHAKES)], np.random.default_rng([n, for_tuning]))


def _filmed(crowd, shake, rng):
    pixels, clip, index = rgb(crowd), Clip([], [], []), 0
    centres = crowd.boxes[:, :2] @ (1, 1j) + crowd.boxes[:, 2:] @ (0.5, 0.5j)
    subject = centres[crowd.levels["medium"]].mean()
    camera = _camera(rng, complex(*pixels.shape[1::-1]), subject, shake)
    while index < FRAMES:
        turn, shift = camera(index / RATE)
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        frame = cv2.warpAffine(pixels, matrix, SIZE, borderMode=cv2.BORDER_REPLICATE)
        middle = (_MIDDLE - shift) / turn
        opens, closes = (camera((index + side * _EXPOSURE / 2) / RATE) for side in (-1, 1))
        clip.frames.append(smeared(frame, (closes[0] - opens[0]) * middle + closes[1] - opens[1]))
        clip.seconds.append(index / RATE)
        clip.truth.append(_truth(crowd, turn * centres + shift, abs(turn)))
        index += 1 + (rng.random() < _DROPPING) * rng.integers(1, _LONGEST_DROP + 1)
    return clip


def _camera(rng, size, subject, shake):
    """A function from seconds to the similarity z -> turn * z + shift, from picture to frame."""
    filling = max(SIZE[0] / size.real, SIZE[1] / size.imag)
    slow, quick = rng.uniform(0.1, 0.3, 3), rng.uniform(1.5, 6, (3, 4))  # hertz
    slow_phases, quick_phases = rng.uniform(0, 7, 3), rng.uniform(0, 7, (3, 4))

    def at(seconds):
        x, y, zoom = np.sin(2 * np.pi * slow * seconds + slow_phases)
        jolts = shake * np.sin(2 * np.pi * quick * seconds + quick_phases).sum(1) / np.sqrt(2)
        scale = filling * 1.45 * 1.25**zoom
        # The view leans towards the faces, and swings as far as the picture lets it.
        room, lean = size / 2 - _MIDDLE / scale, subject - size / 2
        x, y = np.tanh(2 * lean.real / size.real + x), np.tanh(6 * lean.imag / size.imag + y / 2)
        turn = cmath.rect(scale, jolts[2] / 1000)
        centre = size / 2 + complex(x * room.real, y * room.imag)
        return turn, _MIDDLE + complex(*jolts[:2]) - turn * centre

    return at


def _truth(crowd, centres, scale):
    sides = crowd.boxes[:, 2:] * scale
    middles, last = np.c_[centres.real, centres.imag], np.subtract(SIZE, 1)
    starts, ends = ((middles + side * sides / 2).clip(0, last) for side in (-1, 1))
    area, shown = sides.prod(1), (ends - starts).prod(1)
    counted = crowd.levels["medium"] & (area >= _SMALLEST**2) & (shown >= _IN_FRAME * area)
    ids = np.flatnonzero(shown > 0)
    return Tracks(ids, np.c_[starts, ends - starts][ids], counted[ids])
