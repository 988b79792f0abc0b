"""Examples for the proposer: mosaics of faces at the sizes that one pass looks for."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.cutting import Tiles
from facepyramid.data.augment.occlusion import occlude
from facepyramid.data.augment.photometry import degrade
from facepyramid.data.augment.views import Views, complex_normal, faceless_views, log_uniform
from facepyramid.data.datasets.examples import Batch, Crops
from facepyramid.data.formats.labels import ANCHORS
from facepyramid.pose import fit_poses

MAX_FACES = 24

# A scene is cut into 1x1, 2x2, 3x3 or 4x4 tiles this often. Finer tiles hold smaller faces.
_GRID_SHARES = (0.1, 0.5, 0.25, 0.15)
_TILE_IN_EYE_DISTANCES = (2.6, 7.5)
_MAX_ROLL = np.radians(52)


@dataclass(eq=False)
class Scenes(Crops):
    """`pictures` (N, size, size) uint8 and `poses` (N, MAX_FACES, 4), padded with NaN.

    Mosaics give many more faces a pixel than whole pictures. Faceless tiles have the same seams,
    so a seam says nothing about a face.
    """

    faceless: float  # the share of tiles without a face

    def draw(self, rng: np.random.Generator) -> Batch:
        boxes = np.array([(n, *tile) for n in range(self.batch_size) for tile in self._tiles(rng)])
        tiles = Tiles(boxes, self.batch_size, self.size)
        is_faceless = rng.random(len(tiles)) < self.faceless
        empty = tiles[is_faceless]
        pictures = self.cutter.cut(faceless_views(rng, self.corpus, len(empty)), 1 / 7, empty)
        poses = self._fill_with_faces(rng, pictures, tiles[~is_faceless])
        return {"pictures": degrade(rng, pictures, self.blur), "poses": torch.from_numpy(poses)}

    def _tiles(self, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
        """(left, top, width, height) of each."""
        grid = 1 + int(np.searchsorted(np.cumsum(_GRID_SHARES)[:-1], rng.random()))
        cuts = np.arange(grid + 1.0) + np.zeros((2, 1))
        cuts[:, 1:-1] += rng.uniform(-0.15, 0.15, (2, grid - 1))
        xs, ys = (cuts * self.size / grid).round().astype(int).tolist()
        return [
            (xs[i], ys[j], xs[i + 1] - xs[i], ys[j + 1] - ys[j])
            for i in range(grid)
            for j in range(grid)
        ]

    def _fill_with_faces(
        self, rng: np.random.Generator, pictures: Tensor, tiles: Tiles
    ) -> np.ndarray:
        corpus, count, sides = self.corpus, len(tiles), tiles.boxes[:, 3:]
        faces = corpus.draw_faces(rng, count)
        scale = np.sqrt(sides.prod(1)) / log_uniform(rng, *_TILE_IN_EYE_DISTANCES, count)
        natural = np.angle(corpus.axes[faces]) + rng.normal(0, 0.12, count)
        roll = np.where(rng.random(count) < 0.6, natural, rng.uniform(-1, 1, count) * _MAX_ROLL)
        axis = corpus.axes[faces] / (scale * np.exp(1j * roll))
        shift = 0.14 * sides.min(1) * complex_normal(rng, count)
        views = Views.distorted(
            rng, corpus.picture_of[faces], corpus.centres[faces] + axis * shift, axis
        )
        pictures += self.cutter.cut(views, 1.0, tiles)

        covered = np.flatnonzero(rng.random(count) < self.occluded)
        at = views.locate(corpus.centres[faces, None])[:, 0]
        occlude(rng, self.cutter, pictures, tiles[covered], at[covered], scale[covered])
        return self._poses(views, tiles)

    def _poses(self, views: Views, tiles: Tiles) -> np.ndarray:
        """Every labelled face whose centre fell in its tile, not only the one that was drawn."""
        in_picture = [self.corpus.faces_in(picture) for picture in views.picture]
        tile = np.repeat(np.arange(len(views)), [each.stop - each.start for each in in_picture])
        labels = self.corpus.points[np.r_[(*in_picture, slice(0, 0))]]
        centre, axis = fit_poses(views[tile].locate_labels(labels)[:, ANCHORS])
        scene, left, top, width, height = tiles.boxes[tile].T
        inside = (abs(centre.real) < width / 2) & (abs(centre.imag) < height / 2)
        centre += left + (width - 1) / 2 + 1j * (top + (height - 1) / 2)
        found = np.stack([abs(axis), np.angle(axis), centre.real, centre.imag], 1)
        poses = np.full((self.batch_size, MAX_FACES, 4), np.nan, np.float32)
        for n in range(self.batch_size):
            own = found[inside & (scene == n)][:MAX_FACES]
            poses[n, : len(own)] = own
        return poses
