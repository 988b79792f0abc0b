"""Cutting views from a corpus into tensors: by OpenCV on a CPU, by indexing on other devices."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.views import Views
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.media.images.sampling import FINEST_STEP


@dataclass(frozen=True)
class Tiles:
    """Rectangles that do not overlap, in `count` square pictures of `size` pixels."""

    boxes: np.ndarray  # (K, 5): which picture, left, top, width, height
    count: int
    size: int

    @classmethod
    def whole(cls, count: int, size: int) -> "Tiles":
        return cls(np.arange(count)[:, None] * [1, 0, 0, 0, 0] + [0, 0, 0, size, size], count, size)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: np.ndarray) -> "Tiles":
        return Tiles(self.boxes[index], self.count, self.size)

    def apart(self) -> "Tiles":
        """Each in a picture of its own."""
        return Tiles(np.c_[np.arange(len(self)), self.boxes[:, 1:]], len(self), self.size)

    def frames(self, device: torch.device) -> tuple[Tensor, Tensor, Tensor]:
        """Each pixel's x and y from a tile's middle, and whether it is inside. They broadcast to
        (K, size, size)."""
        _, left, top, width, height = each_of(self.boxes.T, device)
        steps = torch.arange(self.size, device=device)
        x, y = steps - left - (width - 1) / 2, steps[:, None] - top - (height - 1) / 2
        return x, y, (x.abs() < width / 2) & (y.abs() < height / 2)

    def add(self, pictures: Tensor, layers: Tensor) -> Tensor:
        """Add each of the (K, size, size) `layers` to its tile's picture."""
        return pictures.index_add_(0, torch.tensor(self.boxes[:, 0], device=layers.device), layers)


def each_of(values: object, device: torch.device) -> Tensor:
    """(..., K) numbers -> (..., K, 1, 1), one for each picture."""
    return torch.tensor(np.asarray(values, np.float32)[..., None, None], device=device)


class Cutter:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.device = corpus, torch.device("cpu")

    def cut(self, views: Views, step: float, tiles: Tiles) -> Tensor:
        """uint8 pictures that show one view in each tile, with pixels `step` apart in the view's
        frame, and are 0 elsewhere."""
        pictures = np.zeros((tiles.count, tiles.size, tiles.size), np.uint8)
        columns = views.picture, views.centre, views.right * step, views.down * step, tiles.boxes
        for source, at, right, down, (n, x, y, w, h) in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            self.corpus.picture(source).sample(at, right, down, pictures[n, y : y + h, x : x + w])
        return torch.from_numpy(pictures)


class DeviceCutter(Cutter):
    """Keeps the whole corpus on `device`, and samples it as `Picture.sample` does."""

    def __init__(self, corpus: Corpus, device: torch.device) -> None:
        self.corpus, self.device = corpus, device
        self._bytes = torch.empty(
            sum(len(store.bytes) for store in corpus.stores), dtype=torch.uint8, device=device
        )
        starts, first = [], 0
        for store in corpus.stores:
            self._bytes[first : first + len(store.bytes)] = torch.tensor(store.bytes)
            starts.append(store.starts + first)
            first += len(store.bytes)
        self._starts = np.concatenate(starts)

    def cut(self, views: Views, step: float, tiles: Tiles) -> Tensor:
        sizes = self.corpus.sizes[views.picture]
        octave = np.floor(np.log2(abs(views.right) * step / FINEST_STEP))
        octave = octave.clip(0, np.log2(sizes.min(1))).astype(int)
        finer = np.arange(octave.max(initial=0))[:, None]
        skipped = ((sizes >> finer[..., None]).prod(2) * (finer < octave)).sum(0)
        layout = np.stack([self._starts[views.picture] + skipped, *(sizes.T >> octave)])
        start, width, height = torch.tensor(layout[..., None, None], device=self.device)

        frame = np.stack([views.centre + (0.5 + 0.5j), views.right * step, views.down * step])
        centre, right, down = each_of([frame.real, frame.imag] / 2**octave, self.device).unbind(1)
        across, along, inside = tiles.frames(self.device)
        x, y = centre - 0.5 + right * across + down * along
        x, y = x.clamp(min=0).minimum(width - 1), y.clamp(min=0).minimum(height - 1)

        def row(at: Tensor) -> Tensor:
            first = start + at.long() * width
            left, right = (self._bytes[first + end.long()].float() for end in (x, x.ceil()))
            return left.lerp(right, x.frac())

        layers = row(y).lerp(row(y.ceil()), y.frac()).round().to(torch.uint8) * inside
        return tiles.add(layers.new_zeros(tiles.count, tiles.size, tiles.size), layers)
