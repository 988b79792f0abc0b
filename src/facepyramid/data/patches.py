"""Examples for the learned likelihood and the eye refiner: patches with a known misalignment."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from facepyramid.data.examples import Batch, Crops, as_xy
from facepyramid.data.labels import ANCHORS, LANDMARKS
from facepyramid.data.photometry import degrade
from facepyramid.data.views import Views, complex_normal, faceless_views, log_uniform, occlude
from facepyramid.media.grey import Pixels
from facepyramid.pose import MEAN_FACE, fit_poses

# The share of patches that seem to reach past the picture's edge, where the edge repeats.
_CUT_BY_EDGE = 0.06
_GLANCE = 0.06  # eye distances


@dataclass(eq=False)
class PatchExamples(Crops):
    span: float  # a patch's side in eye distances

    def render(self, rng: np.random.Generator, views: Views) -> Tensor:
        """(N, size, size) uint8."""
        return self.spoil(rng, self.cut(views))

    def cut(self, views: Views) -> Pixels:
        patches = np.empty((len(views), self.size, self.size), np.uint8)
        views.cut(self.corpus, self.span / self.size, patches)
        return patches

    def spoil(self, rng: np.random.Generator, patches: Pixels) -> Tensor:
        covered = [patches[i] for i in np.flatnonzero(rng.random(len(patches)) < self.occluded)]
        middle = np.full(len(covered), (self.size - 1) * (0.5 + 0.5j))
        occlude(rng, self.corpus, covered, middle, np.full(len(covered), self.size / 3))
        for n in np.flatnonzero(rng.random(len(patches)) < _CUT_BY_EDGE):
            turned = np.rot90(patches[n], int(rng.integers(4)))
            edge = rng.integers(self.size * 3 // 7)
            turned[:edge] = turned[edge]
        return degrade(rng, patches, self.blur)


class FacePatches(PatchExamples):
    """Misaligned faces, then wrong parts of faces, then faceless patches.

    A batch holds `patches`; for the faces at its start, `misalignment` (F, 4), `landmarks`
    (F, 5, 2; less the mean face; NaN where unlabelled) and `precision` (F,); and for the faceless
    patches at its end, `faceless_pictures` (K,) and `faceless_frames` (K, 3) to find them again.
    """

    def draw(self, rng: np.random.Generator) -> Batch:
        faces = self.corpus.draw_faces(rng, self.batch_size * 5 // 8)
        views = self._near(rng, faces)
        parts = self._wrong_parts(rng, self.batch_size // 16)
        faceless = faceless_views(rng, self.corpus, self.batch_size - len(views) - len(parts))
        labels = views.locate_labels(self.corpus.points[faces])
        centre, axis = fit_poses(labels[:, ANCHORS])
        frames = np.stack([faceless.centre, faceless.right, faceless.down], 1)
        return {
            "patches": self.render(rng, views + parts + faceless),
            "misalignment": torch.cat([as_xy(np.log(axis)), as_xy(centre)], 1),
            "landmarks": as_xy(labels[:, LANDMARKS] - MEAN_FACE),
            "precision": torch.from_numpy(self.corpus.precisions[faces]).float(),
            "faceless_pictures": torch.from_numpy(faceless.picture),
            "faceless_frames": torch.from_numpy(frames),
        }

    def _near(self, rng: np.random.Generator, faces: np.ndarray) -> Views:
        """From nearly aligned, as in tracking, to as far off as a poor proposal."""
        spread = log_uniform(rng, 0.03, 0.35, len(faces))
        shift = spread * complex_normal(rng, len(faces))
        return self._moved(rng, faces, shift, 0.75 * spread * complex_normal(rng, len(faces)))

    def _wrong_parts(self, rng: np.random.Generator, count: int) -> Views:
        """An eye or a mouth that fills the patch, or the face's neighbourhood: ear, hair, neck."""
        zoomed = rng.random(count) < 0.5
        distance = np.where(zoomed, rng.uniform(0, 1.6, count), rng.uniform(1.4, 2.2, count))
        scale = np.where(zoomed, rng.uniform(0.2, 0.42, count), rng.uniform(0.4, 1.0, count))
        shift = distance * np.exp(2j * np.pi * rng.random(count))
        turn = np.log(scale) + 1j * rng.normal(0, 0.4, count)
        return self._moved(rng, self.corpus.draw_faces(rng, count), shift, turn)

    def _moved(
        self, rng: np.random.Generator, faces: np.ndarray, shift: np.ndarray, turn: np.ndarray
    ) -> Views:
        centre, axis = self.corpus.centres[faces], self.corpus.axes[faces]
        picture = self.corpus.picture_of[faces]
        return Views.distorted(rng, picture, centre + axis * shift, axis * np.exp(turn))


@dataclass(eq=False)
class EyePatches(PatchExamples):
    """Right eyes and mirrored left eyes, off centre: `patches`, `pupil` (N, 2), `precision`."""

    glancing: float = 0.0  # the share whose iris is pushed aside; most labelled eyes look ahead
    glinting: float = 0.0  # the share with a reflection, as on glasses

    def draw(self, rng: np.random.Generator) -> Batch:
        count = self.batch_size
        faces, side = self.corpus.draw_faces(rng, count), rng.integers(2, size=count)
        eye, axis = self.corpus.points[faces, side], self.corpus.axes[faces]
        centre = eye + axis * log_uniform(rng, 0.025, 0.09, count) * complex_normal(rng, count)
        axis = axis * np.exp(0.11 * complex_normal(rng, count))
        views = Views.distorted(rng, self.corpus.picture_of[faces], centre, axis, side == 1)
        patches, pupils = self.cut(views), views.locate(eye[:, None])[:, 0]
        for n in np.flatnonzero(rng.random(count) < self.glancing):
            glance = complex(rng.uniform(-1, 1) * _GLANCE, 0)
            pupils[n] += glance
            self._push(patches[n], pupils[n], glance.real)
        for n in np.flatnonzero(rng.random(count) < self.glinting):
            spot = self._bump(complex(*rng.normal(0, 0.13, 2)), *rng.uniform(0.02, 0.1, 2))
            patches[n] += ((255 - patches[n]) * (spot * rng.uniform(0.4, 2)).clip(0, 1)).astype("u1")
        return {
            "patches": self.spoil(rng, patches),
            "pupil": as_xy(pupils),
            "precision": torch.from_numpy(self.corpus.precisions[faces]).float(),
        }

    def _push(self, patch: Pixels, pupil: complex, distance: float) -> None:
        """Bring the iris to `pupil` from `distance` to its left, leaving the eye's corners."""
        rows, columns = np.indices(patch.shape, np.float32)
        columns -= self._bump(pupil, 0.16, 0.12) * np.float32(distance * self.size / self.span)
        patch[:] = cv2.remap(patch, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    def _bump(self, centre: complex, width: float, height: float) -> np.ndarray:
        """1 over a flat top about `centre`, falling to 0."""
        steps = (np.arange(self.size) - (self.size - 1) / 2) * self.span / self.size
        radii = ((steps - centre.real) / width) ** 2 + ((steps[:, None] - centre.imag) / height) ** 2
        return np.exp(-(radii**2)).astype(np.float32)
