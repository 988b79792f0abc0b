"""Clips with exact truth: labelled stills that wander over a background."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from facepyramid.data.augment.turning import Turning
from facepyramid.data.formats.labels import read_backgrounds
from facepyramid.data.synthetic.motion import Actor, render
from facepyramid.media.images.pictures import read_picture
from facepyramid.pose import Pose

SIZE, FRAMES = 400 + 300j, 120


@dataclass(frozen=True)
class Conditions:
    roll: float  # the most, in radians
    lights: tuple[float, ...]
    leaving: float  # the share of the faces that leave early


HARD = Conditions(roll=0.6, lights=(1, 0.6, 0.25), leaving=0)
# Park's paper is about "near-frontal faces which have variations of position, scale and rotation".
NEAR_FRONTAL = Conditions(roll=0.3, lights=(1, 0.6), leaving=0.3)


def wandering(rng, conditions):
    """Swings across the frame while it rolls and zooms; may shake, jump, enter and leave."""
    scale, first = rng.uniform(16, 45), rng.integers(30) * (rng.random() < 0.3)
    phases, rates = rng.uniform(0, 7, 4), rng.uniform(0.01, 0.05, 4)
    shake = rng.standard_normal(2 * FRAMES).view(complex) * scale * rng.choice([0, 0.02, 0.15])
    shake[rng.integers(FRAMES) :] += scale * rng.choice([0, 1.2])
    leaves = conditions.leaving and rng.random() < conditions.leaving
    end = rng.integers(70, FRAMES) if leaves else FRAMES

    def pose(index):
        x, y, roll, zoom = np.sin(phases + rates * index)
        centre = SIZE / 2 + complex(0.42 * SIZE.real * x, 0.2 * SIZE.imag * y) + shake[index]
        axis = cmath.rect(scale * 1.2**zoom, conditions.roll * roll)
        return Pose(centre, axis) if first <= index < end else None

    return pose


def colour(picture):
    return np.atleast_3d(picture.pixels()) * np.ones(3, np.uint8)


def clips(data, sets, conditions, count):
    """The frames and true eyes of each clip, with one to three faces from the labelled `sets`."""
    rng = np.random.default_rng(0)
    backgrounds = read_backgrounds(data / "backgrounds", "val")
    for number in range(count):
        background = cv2.resize(colour(rng.choice(backgrounds)), (400, 300))
        stills = [rng.choice(sets[rng.integers(len(sets))]) for _ in range(1 + number % 3)]
        actors = [
            Actor(colour(s), tuple(s.faces[0, :2]), wandering(rng, conditions)) for s in stills
        ]
        frames, truth = zip(*render(background, actors, FRAMES), strict=True)
        light, noise = rng.choice(conditions.lights), rng.normal(0, 3, (7, 300, 400, 1))
        lit = (frame * light + noise[n % 7] for n, frame in enumerate(frames))
        yield [frame.clip(0, 255).astype(np.uint8) for frame in lit], truth


def hindered_clips(data, sets, count):
    """One face, which a cover crosses or which turns to profile and back. Yields the frames, the
    face's poses, and the share of it that shows in each frame."""
    rng = np.random.default_rng(1)
    backgrounds = read_backgrounds(data / "backgrounds", "val")
    cells = np.arange(256) + 1j * np.arange(256)[:, None]
    for number in range(count):
        still = rng.choice(sets[rng.integers(len(sets))])
        swing = np.sin(np.linspace(0, np.pi, FRAMES)).clip(max=0.9) / 0.9
        yaws = swing * rng.uniform(0.9, 1.4) * rng.choice([-1, 1]) * (number % 2)
        turning = Turning(np.repeat(still.faces[:1], FRAMES, 0), yaws + 1e-6)
        heads = turning.pictures([read_picture(still.path, colour=False)] * FRAMES)
        cover = cv2.resize(colour(rng.choice(backgrounds))[..., 1], (256, 256))
        towards, depth = cmath.rect(1, rng.uniform(0, 7)), rng.uniform(1.8, 3.6) * (1 - number % 2)
        drift, light = rng.uniform(0.02, 0.1, 2), rng.choice([1, 0.5])
        frames, poses, visible = [], [], []
        for n, (head, points) in enumerate(zip(heads, turning.points, strict=True)):
            shift = complex(*20 * np.sin(drift * n))
            matrix = np.array([[2, 0, shift.real], [0, 2, shift.imag]])
            frame = cv2.warpAffine(head, matrix, (256, 256), borderMode=cv2.BORDER_REPLICATE)
            edge = 34 * (2 - depth * swing[n]) if depth else 1000
            covered = ((cells - 127 - 127j - shift) / towards).real > edge
            moved = np.roll(
                cover, np.round([edge * towards.imag, edge * towards.real]).astype(int), (0, 1)
            )
            lit = np.where(covered, moved, frame) * light + rng.normal(0, 2, (256, 256))
            frames.append(lit.clip(0, 255).astype(np.uint8))
            poses.append(Pose.fit(*2 * points[[0, 1, 3]] + shift))
            visible.append(np.clip((edge / 34 + 1) / 2, 0, 1))
        yield frames, poses, np.array(visible)


def replaced_clips(data, sets, count):
    """One face drifts for half a second, and then another takes its place in the same room: at
    once, after a moment with neither, or by a dissolve into another room. Yields the frames."""
    rng, size = np.random.default_rng(2), (200, 150)
    backgrounds = read_backgrounds(data / "backgrounds", "val")

    def shot(room, shows):
        still = rng.choice(sets[rng.integers(len(sets))])

        def path(index):
            return Pose.of(28, 0.1 * np.sin(index / 9), 85 + index, 70) if shows(index) else None

        actor = Actor(colour(still), tuple(still.faces[0, :2]), path)
        return np.array([frame for frame, _ in render(room, [actor], 40)], np.float32)

    for number in range(count):
        rooms = [cv2.resize(colour(rng.choice(backgrounds)), size) for _ in range(2)]
        gap, fading = ((0, 1), (8, 1), (0, 14))[number % 3]
        first = shot(rooms[0], lambda _: True)
        second = shot(rooms[fading > 1], lambda index, gap=gap: index >= 15 + gap or not gap)
        share = ((np.arange(40) - 14) / fading).clip(0, 1)[:, None, None, None]
        frames = first + share * (second - first) + rng.normal(0, 2, (40, 150, 200, 1))
        yield list(frames.clip(0, 255).astype(np.uint8))
