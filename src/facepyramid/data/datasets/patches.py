"""Examples for the learned likelihood and the eye refiner: patches with a known misalignment."""

from dataclasses import dataclass, field

import numpy as np
import torch

from facepyramid.data.augment.occlusion import cut_off
from facepyramid.data.augment.tensors import on, some
from facepyramid.data.augment.views import Views, complex_normal, log_uniform, random_views
from facepyramid.data.datasets.examples import Batch, Crops, as_xy
from facepyramid.data.datasets.matching import UPSIDE_DOWN, Seen, best_overlaps
from facepyramid.data.formats.labels import LANDMARKS
from facepyramid.pose import MEAN_FACE, MIRRORED

# The share of patches that seem to reach past the picture's edge, where the edge repeats.
_CUT_BY_EDGE = 0.05
# A patch shows a face from the first IoU on, and none under the second. Between them it must
# only say where the face is.
_FACE, _NO_FACE = 0.36, 0.2
_MOST_ROLL = np.radians(100)
_SHUT, _SHUT_WEIGHT = 0.45, 6  # Photographs seldom show shut eyes.
_PIXEL_BLUR = 0.5  # the standard deviation that sampling adds, in pixels


@dataclass(eq=False)
class FacePatches(Crops):
    """Misaligned faces, wrong parts of faces, and `proposals` or else random places.

    A batch holds `patches`, each with `face` (the chance that it shows one; NaN where it is not
    to be judged), a target under each head's name (NaN where unlabelled), the `precision` of its
    points, and `pictures` and `frames` to find its view again.
    """

    span: float  # a patch's side in eye distances
    proposals: Views | None = field(default=None, init=False)

    def draw(self, rng: np.random.Generator) -> Batch:
        views = self._near(rng, self.batch_size // 2) + self._wrong_parts(
            rng, self.batch_size // 20
        )
        if self.proposals:
            chosen = rng.integers(len(self.proposals), size=self.batch_size * 2 // 5)
            views += self.proposals[chosen].jittered(rng, 0.05)
        views += random_views(rng, self.corpus, self.batch_size - len(views))
        return self.render(rng, views)

    def render(self, rng: np.random.Generator, views: Views) -> Batch:
        corpus, pixels = self.corpus, self.size / self.span
        faces, overlaps = best_overlaps(corpus, views)
        seen, details = Seen.of(corpus, faces, views), corpus.details[faces]
        roll = abs(np.angle(seen.axes))
        is_near = (overlaps > _NO_FACE) & (roll < UPSIDE_DOWN)
        is_judged = (overlaps > _FACE) & (roll < _MOST_ROLL) & (details["ignore"] == 0)
        is_located = is_near & (roll < _MOST_ROLL) & corpus.is_sure[faces]
        face = np.where(is_near, np.where(is_judged, details["confidence"], np.nan), 0)

        points = views.locate_labels(corpus.points[faces])[:, LANDMARKS]
        centres, axes = np.where(is_located, seen[:2], [[0], [1]]) * pixels
        patches = self.cutter.cut(views, 1 / pixels, self.size)
        covered, occluders = self.hinder(rng, patches, centres, axes)
        at_edge = on(patches.device, some(rng, len(patches), _CUT_BY_EDGE))
        patches[at_edge] = cut_off(rng, patches[at_edge])
        visibility = views.renamed(details["visibility"], MIRRORED)
        visibility[covered] = np.where(
            occluders.hide(points[covered] * pixels), 0, visibility[covered]
        )

        turn = np.log(seen.axes)
        known_roll = np.where(corpus.has_roll[faces], turn.imag, np.nan)
        head_pose = np.radians(details["head_pose"])
        head_pose[views.mirrored, 0] *= -1
        targets = {
            "misalignment": np.c_[turn.real, known_roll, seen.centres.real, seen.centres.imag],
            "landmarks": as_xy(points - MEAN_FACE).flatten(1).numpy(),
            "log_aspect": seen.log_aspects[:, None],
            "head_pose": head_pose,
            "visibility": visibility,
        }
        labels = {
            name: np.where(is_located[:, None], each, np.nan) for name, each in targets.items()
        }
        labels |= {"face": face, "precision": corpus.precisions[faces]}
        frames = np.stack([views.centre, views.right, views.down], 1)
        return self.batch(labels) | {
            "patches": self.degraded(rng, patches).pictures.squeeze(3),
            "pictures": torch.from_numpy(views.picture),
            "frames": as_xy(frames),
        }

    def _near(self, rng: np.random.Generator, count: int) -> Views:
        """From nearly aligned, as in tracking, to as far off as a poor proposal."""
        spread = log_uniform(rng, 0.03, 0.38, count)
        turn = 0.7 * spread * complex_normal(rng, count)
        turn += 1j * rng.uniform(-1, 1, count) * _MOST_ROLL * (rng.random(count) < 0.05)
        turn += 1j * np.pi * (rng.random(count) < 0.02)
        return self._moved(rng, spread * complex_normal(rng, count), turn)

    def _wrong_parts(self, rng: np.random.Generator, count: int) -> Views:
        """An eye or a mouth that fills the patch, or the face's neighbourhood: ear, hair, neck."""
        zoomed = rng.random(count) < 0.5
        distance = np.where(zoomed, rng.uniform(0, 1.6, count), rng.uniform(1.4, 2.4, count))
        scale = np.where(zoomed, rng.uniform(0.2, 0.44, count), rng.uniform(0.4, 1.0, count))
        shift = distance * np.exp(2j * np.pi * rng.random(count))
        return self._moved(rng, shift, np.log(scale) + 1j * rng.normal(0, 0.4, count))

    def _moved(self, rng: np.random.Generator, shift: np.ndarray, turn: np.ndarray) -> Views:
        faces = self.corpus.faces.draw(rng, len(shift))
        centre, axis = self.corpus.centres[faces], self.corpus.axes[faces]
        picture = self.corpus.picture_of[faces]
        return Views.distorted(rng, picture, centre + axis * shift, axis * np.exp(turn))


@dataclass(eq=False)
class EyePatches(Crops):
    """Right eyes and mirrored left eyes, off centre: `patches`, a target under each head's name,
    and the `precision` of the pupil's label."""

    span: float  # a patch's side in eye distances
    least_precision: float = 0.0  # Faces with coarser points are left out.
    backlit: float = field(default=0.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        corpus = self.corpus
        is_shut = (corpus.details["openness"] < _SHUT).any(1)
        sharpness = (abs(corpus.axes) * self.span / self.size).clip(max=1) ** 2
        weights = (corpus.precisions >= self.least_precision) * np.where(is_shut, _SHUT_WEIGHT, 1)
        self._faces = corpus.faces_with_eyes(weights * sharpness)

    def draw(self, rng: np.random.Generator) -> Batch:
        corpus, count, pixels = self.corpus, self.batch_size, self.size / self.span
        faces, side = self._faces.draw(rng, count), rng.integers(2, size=count)
        eye, axis = corpus.points[faces, side], corpus.axes[faces]
        centre = eye + axis * log_uniform(rng, 0.025, 0.1, count) * complex_normal(rng, count)
        axis = axis * np.exp(0.11 * complex_normal(rng, count))
        views = Views.distorted(rng, corpus.picture_of[faces], centre, axis, side == 1)
        pupil = views.locate(eye[:, None])

        patches = self.cutter.cut(views, 1 / pixels, self.size)
        # Small occluders, such as a frame or a lock of hair.
        covered, occluders = self.hinder(rng, patches, 0 * axis, np.full(count, pixels / 4 + 0j))
        openness = corpus.details["openness"][faces, side]
        openness[covered[occluders.hide(pupil[covered] * pixels)[:, 0]]] = np.nan
        patches, blur = self.degraded(rng, patches)
        blur = np.hypot(blur, _PIXEL_BLUR * (pixels / abs(axis)).clip(1)) / pixels
        labels = {
            "pupil": np.c_[pupil.real, pupil.imag],
            "openness": openness[:, None],
            "log_blur": np.log(blur)[:, None],
            "precision": corpus.precisions[faces],
        }
        return {"patches": patches.squeeze(3)} | self.batch(labels)
