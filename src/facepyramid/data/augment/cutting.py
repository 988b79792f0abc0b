"""Cutting views from a corpus into tensors: by OpenCV on a CPU, by indexing on other devices."""

import numpy as np
import torch
from torch import Tensor

from facepyramid.data.augment.tensors import each_of, on, pixel_grid
from facepyramid.data.augment.views import Views
from facepyramid.data.datasets.corpus import Corpus
from facepyramid.media.images.sampling import FINEST_STEP

_COPIED_AT_ONCE = 2**26  # bytes


class Cutter:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.device = corpus, torch.device("cpu")

    def cut(self, views: Views, step: float, size: int) -> Tensor:
        """(N, size, size, channels) uint8, with pixels `step` apart in each view's frame."""
        pictures = np.empty((len(views), size, size, self.corpus.channels), np.uint8)
        columns = views.picture, views.centre, views.right * step, views.down * step
        outs = pictures[..., 0] if self.corpus.channels == 1 else pictures
        for out, source, at, right, down in zip(outs, *(c.tolist() for c in columns), strict=True):
            self.corpus.picture(source).sample(at, right, down, out)
        return torch.from_numpy(pictures)


class DeviceCutter(Cutter):
    """Keeps the whole corpus on `device`, and samples it as `Picture.sample` does."""

    def __init__(self, corpus: Corpus, device: torch.device) -> None:
        self.corpus, self.device = corpus, device
        total = sum(len(store.pixels) for store in corpus.stores)
        self._pixels = torch.empty(total, corpus.channels, dtype=torch.uint8, device=device)
        starts, first = [], 0
        for store in corpus.stores:
            starts.append(store.starts + first)
            for part in np.array_split(store.pixels, 1 + store.pixels.size // _COPIED_AT_ONCE):
                self._pixels[first : first + len(part)] = torch.tensor(part)
                first += len(part)
        self._starts = np.concatenate(starts)

    def cut(self, views: Views, step: float, size: int) -> Tensor:
        sizes = self.corpus.sizes[views.picture]
        octave = np.floor(np.log2(abs(views.right) * step / FINEST_STEP))
        octave = octave.clip(0, np.log2(sizes.min(1))).astype(int)
        finer = np.arange(octave.max(initial=0))[:, None]
        skipped = ((sizes >> finer[..., None]).prod(2) * (finer < octave)).sum(0)
        layout = np.stack([self._starts[views.picture] + skipped, *(sizes.T >> octave)])
        start, width, height = on(self.device, layout[..., None, None])

        frame = np.stack([views.centre + (0.5 + 0.5j), views.right * step, views.down * step])
        centre, right, down = each_of([frame.real, frame.imag] / 2**octave, self.device).unbind(1)
        across, along = pixel_grid(size, self.device)
        x, y = centre - 0.5 + right * across + down * along
        x, y = x.clamp(min=0).minimum(width - 1), y.clamp(min=0).minimum(height - 1)
        columns, share = (x.long(), x.ceil().long()), x.frac()[..., None]

        def row(at: Tensor) -> Tensor:
            first = start + at.long() * width
            left, right = (self._pixels[first + column].float() for column in columns)
            return left.lerp_(right, share)

        return row(y).lerp_(row(y.ceil()), y.frac()[..., None]).round_().to(torch.uint8)
