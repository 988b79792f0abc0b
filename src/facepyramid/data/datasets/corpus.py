"""One split of all the training sets, as grey pictures and their faces."""

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepyramid.data.augment.turning import Turning
from facepyramid.data.datasets.store import Store
from facepyramid.data.formats.labels import ANCHORS, read_backgrounds
from facepyramid.data.formats.sets import is_bioid, read_labelled
from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Points, fit_poses


@dataclass(frozen=True)
class FaceSet:
    """How one labelled set is used."""

    share: float = 1.0  # of the faces drawn, relative to the other sets; 0 leaves the set out
    precision: float = 1.0  # the weight of its landmarks in the loss
    shift: Sequence[float] = (0.0, 0.0)  # added to its labels, to match the other sets
    turned: float = 0.0  # a further share, for copies of its faces with their heads turned


class Group(NamedTuple):
    """Pictures whose faces are drawn equally often."""

    store: Store
    faces: list[Points]  # (faces, 6) for each picture
    share: float
    precision: float


class Corpus:
    """Pictures, backgrounds first, and their faces as parallel arrays.

    Attributes:
        points: (faces, 6) labels. centres, axes: (faces,) their poses.
        picture_of: (faces,) the picture's number, ascending.
        sizes: (pictures, 2) widths and heights.
    """

    def __init__(
        self,
        root: str,
        faces: Mapping[str, Mapping[str, Any]],
        backgrounds: str | None,
        cache: str,
        split: str,
    ) -> None:
        folder = Path(root).expanduser()
        empty = read_backgrounds(folder / backgrounds, split) if backgrounds else []
        if backgrounds and not empty:
            raise InputError(f"{folder / backgrounds}: no pictures in the {split} split")
        groups = [
            group
            for name, settings in faces.items()
            for group in _groups(folder / name, FaceSet(**settings), split, cache)
        ]
        if not groups:
            raise InputError("data.faces: every set has a share of 0")
        self._gather(Store.of(cache, f"backgrounds-{split}", empty), groups)

    def _gather(self, backgrounds: Store, groups: Sequence[Group]) -> None:
        self.stores = [backgrounds, *(group.store for group in groups)]
        self._firsts = [0, *itertools.accumulate(map(len, self.stores))]
        self.sizes = np.concatenate([store.sizes for store in self.stores])
        self.background_count = len(backgrounds)
        faces = [each for group in groups for each in group.faces]
        self.points = np.concatenate(faces)
        self.centres, self.axes = fit_poses(self.points[:, ANCHORS])
        self.picture_of = np.repeat(np.arange(len(faces)), list(map(len, faces))) + len(backgrounds)
        counts = [sum(map(len, group.faces)) for group in groups]
        self.precisions = np.repeat([group.precision for group in groups], counts)
        shares = np.repeat(np.divide([group.share for group in groups], counts), counts)
        self._cumulative_share = np.cumsum(shares) / np.sum(shares)

    def picture(self, number: int) -> Picture:
        store = bisect.bisect(self._firsts, number) - 1
        return self.stores[store][number - self._firsts[store]]

    def draw_faces(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.searchsorted(self._cumulative_share[:-1], rng.random(count))

    def faces_in(self, picture: int) -> slice:
        return slice(*self.picture_of.searchsorted((picture, picture + 1)))


def _groups(path: Path, use: FaceSet, split: str, cache: str) -> Iterator[Group]:
    if not use.share:
        return
    split = "test" if split == "val" and is_bioid(path) else split  # BioID has no val split.
    labelled = [each for each in read_labelled(path, split) if len(each.faces)]
    store = Store.of(cache, f"{path.name}-{split}", labelled)
    faces = [picture.faces + complex(*use.shift) for picture in labelled]
    yield Group(store, faces, use.share, use.precision)
    # A second face in the picture would stand in the copy without a label.
    if use.turned and (alone := [n for n, each in enumerate(faces) if len(each) == 1]):
        turns = Turning(np.concatenate([faces[n] for n in alone]))
        copies = Store(
            cache,
            f"{path.name}-{split}-turned",
            (store.file.name, turns.points.tobytes()),
            lambda: turns.pictures(store[n] for n in alone),
            len(alone),
        )
        yield Group(copies, list(turns.points[:, None]), use.turned, use.precision * 0.6)
