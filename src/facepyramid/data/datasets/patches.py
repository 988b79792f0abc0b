"""Examples for the learned likelihood and the eye refiner: patches with a known misalignment."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.cutting import Tiles
from facepyramid.data.augment.occlusion import cut_off, occlude
from facepyramid.data.augment.photometry import degrade, some
from facepyramid.data.augment.views import Views, complex_normal, faceless_views, log_uniform
from facepyramid.data.datasets.examples import Batch, Crops, as_xy
from facepyramid.data.formats.labels import ANCHORS, LANDMARKS
from facepyramid.pose import MEAN_FACE, fit_poses

# The share of patches that seem to reach past the picture's edge, where the edge repeats.
_CUT_BY_EDGE = 0.06


@dataclass(eq=False)
class PatchExamples(Crops):
    span: float  # a patch's side in eye distances

    def render(self, rng: np.random.Generator, views: Views) -> Tensor:
        """(N, size, size) uint8."""
        tiles = Tiles.whole(len(views), self.size)
        patches = self.cutter.cut(views, self.span / self.size, tiles)
        covered = tiles[rng.random(len(patches)) < self.occluded]
        centres, units = np.zeros(len(covered), complex), np.full(len(covered), self.size / 3)
        occlude(rng, self.cutter, patches, covered, centres, units)
        at_edge = some(rng, patches, _CUT_BY_EDGE)
        patches[at_edge] = cut_off(rng, patches[at_edge])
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


class EyePatches(PatchExamples):
    """Right eyes and mirrored left eyes, off centre: `patches`, `pupil` (N, 2), `precision`."""

    def draw(self, rng: np.random.Generator) -> Batch:
        count = self.batch_size
        faces, side = self.corpus.draw_faces(rng, count), rng.integers(2, size=count)
        eye, axis = self.corpus.points[faces, side], self.corpus.axes[faces]
        centre = eye + axis * log_uniform(rng, 0.025, 0.09, count) * complex_normal(rng, count)
        axis = axis * np.exp(0.11 * complex_normal(rng, count))
        views = Views.distorted(rng, self.corpus.picture_of[faces], centre, axis, side == 1)
        return {
            "patches": self.render(rng, views),
            "pupil": as_xy(views.locate(eye[:, None])[:, 0]),
            "precision": torch.from_numpy(self.corpus.precisions[faces]).float(),
        }
