"""Examples for the proposer: mosaics of faces at the sizes that one pass looks for."""

import math
from dataclasses import dataclass

import numpy as np

from facepyramid.data.augment.views import Views, complex_normal, log_uniform, random_views
from facepyramid.data.datasets.examples import Batch, Crops
from facepyramid.data.datasets.matching import UPSIDE_DOWN, Seen
from facepyramid.pose import Points

MAX_FACES = 256

# A batch's scenes are cut into 1x1, 2x2, 3x3 or 4x4 tiles this often. Finer tiles hold smaller
# faces.
_GRID_SHARES = (0.2, 0.4, 0.25, 0.15)
_TILE_IN_EYE_DISTANCES = (3.0, 14.0)
_MAX_ROLL, _ROLLED = np.radians(52), 0.25
_MAX_ZOOM = 1.5
# In pixels between the eyes: the least that is drawn, and under which a face is background.
_LEAST_DRAWN, _LEAST_SEEN = 3.3, 2.2
_RANDOM_UNIT = 6  # pixels, for the unit of a random view


@dataclass(eq=False)
class Scenes(Crops):
    """`pictures` (N, size, size) uint8, with a last axis of 3 in colour; `poses` (N, MAX_FACES, 4),
    padded with NaN; and for each pose whether it is `sure`, and whether it `has_roll`.

    Mosaics give many more faces a pixel than whole pictures. Tiles of random places have the same
    seams, so a seam says nothing about a face.
    """

    faceless: float  # the share of tiles that show a random place

    def draw(self, rng: np.random.Generator) -> Batch:
        grid = 1 + rng.choice(len(_GRID_SHARES), p=_GRID_SHARES)
        count, side = self.batch_size * grid**2, math.ceil(self.size / grid)
        faceless = int(self.faceless * count + rng.random())
        anywhere = random_views(rng, self.corpus, faceless, side / _RANDOM_UNIT)
        anywhere = anywhere.with_unit(abs(anywhere.down) / _RANDOM_UNIT)
        views, centres, axes = self._about_faces(rng, count - len(anywhere), side)
        # Random places are hindered too, so that an occluder says nothing about a face.
        centres = np.r_[centres, np.zeros(len(anywhere))]
        axes = np.r_[axes, np.full(len(anywhere), side / 6)]
        order = rng.permutation(count)
        views = (views + anywhere)[order]

        tiles = self.cutter.cut(views, 1.0, side)
        self.hinder(rng, tiles, centres[order], axes[order])
        tiles = self.degraded(rng, tiles).pictures.unflatten(0, (-1, grid, grid))
        mosaics = tiles.transpose(2, 3).flatten(3, 4).flatten(1, 2)[:, : self.size, : self.size]
        return {"pictures": mosaics.squeeze(3).contiguous()} | self._labels(views, grid, side)

    def _about_faces(
        self, rng: np.random.Generator, count: int, side: int
    ) -> tuple[Views, Points, Points]:
        """Views whose unit is a pixel, and the poses of the faces that they were drawn for."""
        corpus = self.corpus
        faces = corpus.faces.draw(rng, count)
        own = corpus.axes[faces]
        least, most = np.divide(side, _TILE_IN_EYE_DISTANCES[::-1]).clip(_LEAST_DRAWN)
        scale = log_uniform(rng, least, most, count).clip(max=_MAX_ZOOM * abs(own))
        natural = np.angle(own) + rng.normal(0, 0.1, count)
        roll = np.where(rng.random(count) < _ROLLED, rng.uniform(-1, 1, count) * _MAX_ROLL, natural)
        axis = own / (scale * np.exp(1j * roll))
        centre = corpus.centres[faces] + axis * 0.16 * side * complex_normal(rng, count)
        views = Views.distorted(rng, corpus.picture_of[faces], centre, axis)
        return views, *Seen.of(corpus, faces, views)[:2]

    def _labels(self, views: Views, grid: int, side: int) -> Batch:
        """Every labelled face whose centre fell in its tile, not only the one that was drawn."""
        corpus = self.corpus
        tile, face = corpus.faces_near(views.picture, views.centre.real, side * abs(views.down))
        centre, axis, _ = Seen.of(corpus, face, views[tile])
        roll, inset = abs(np.angle(axis)), side / 2 - np.maximum(abs(centre.real), abs(centre.imag))
        kept = (inset > -abs(axis)) & (abs(axis) > _LEAST_SEEN) & (roll < UPSIDE_DOWN)
        is_sure = corpus.is_sure[face] & (inset > 0) & (roll < 1.25 * _MAX_ROLL)
        # One that a seam cuts in two is ignored, on its own side of the seam.
        centre = centre.real.clip(-side / 2, side / 2) + 1j * centre.imag.clip(-side / 2, side / 2)
        scene, row, column = np.unravel_index(tile, (self.batch_size, grid, grid))
        centre += side * (column + 1j * row) + (side - 1) * (0.5 + 0.5j)
        poses = np.c_[abs(axis), np.angle(axis), centre.real, centre.imag]

        scene = scene[kept]
        slot = np.minimum(np.arange(len(scene)) - scene.searchsorted(scene), MAX_FACES - 1)
        labels = {}
        for name, values in {
            "poses": poses,
            "sure": is_sure,
            "has_roll": corpus.has_roll[face],
        }.items():
            labels[name] = np.full((self.batch_size, MAX_FACES, *values.shape[1:]), np.nan)
            labels[name][scene, slot] = values[kept]
        return self.batch(labels)
