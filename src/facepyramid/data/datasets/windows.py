"""Examples for the Gaussians: aligned faces with their surroundings, and faceless scenes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from facepyramid.data.augment.cutting import Cutter
from facepyramid.data.augment.photometry import degrade
from facepyramid.data.augment.views import Views, random_views
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.datasets.examples import Batch, Examples
from facepyramid.pose import MEAN_FACE, fit_poses


@dataclass(eq=False)
class FacesAndScenes(Examples):
    """Both at `resolution` pixels to an eye distance. A face lies as far from its picture's middle
    as a scan would leave it. Its pose is fitted to the eyes alone, which these models report."""

    corpus: Corpus
    resolution: float
    scan_error: Sequence[float]  # either way: log scale, roll, x and y
    face_size: int
    scenes: int  # how many a batch has
    scene_size: int
    degraded: float  # the share that gets other light, blur and noise

    def __post_init__(self) -> None:
        if self.corpus.is_complete[self.corpus.background_count :].any():
            raise ValueError("the Gaussians take no complete set: its scenes would show faces")
        self._faces = self.corpus.faces_with_eyes()

    def draw(self, rng: np.random.Generator) -> Batch:
        corpus, chosen = self.corpus, self._faces.draw(rng, self.batch_size)
        centre, axis = fit_poses(corpus.points[chosen, :2], MEAN_FACE[:2])
        mirrored = rng.random(len(chosen)) < 0.5
        faces = Views(corpus.picture_of[chosen], centre, np.where(mirrored, -axis, axis), 1j * axis)
        turn, shift = (rng.uniform(-1, 1, (len(chosen), 4)) * self.scan_error).view(complex).T
        faces = faces.moved(turn, shift)
        middle = -shift / np.exp(turn) * self.resolution + (self.face_size - 1) * (0.5 + 0.5j)
        poses = self.resolution * np.exp(-turn.real), -turn.imag, middle.real, middle.imag
        scenes = random_views(rng, corpus, self.scenes)
        return {
            "faces": self._cut(rng, faces, self.face_size),
            "poses": torch.from_numpy(np.stack(poses, 1)).float(),
            "scenes": self._cut(rng, scenes, self.scene_size),
        }

    def _cut(self, rng: np.random.Generator, views: Views, size: int) -> torch.Tensor:
        pixels = Cutter(self.corpus).cut(views, 1 / self.resolution, size)
        if worn := round(self.degraded * len(views)):
            pixels[:worn] = degrade(rng, pixels[:worn], blur=1.0).pictures
        return pixels[..., 0]
