"""One split of all the training sets, as pictures and their faces."""

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facepyramid.data.augment.turning import Turning
from facepyramid.data.datasets.store import Store
from facepyramid.data.formats.bioid import read_bioid_held_out
from facepyramid.data.formats.checking import refuse_swapped_eyes
from facepyramid.data.formats.labels import ANCHORS, BOX_SIDE, plain_details, read_backgrounds
from facepyramid.data.formats.sets import is_bioid, read_labelled, read_set
from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Picture
from facepyramid.pose import Points, fit_poses

SURE = 0.5  # the confidence from which a label is taught as a face
_DRAWN = 3, 9  # pixels between the eyes, from which a face is drawn at all and in full
_USUAL_ASPECT, _ASPECT_PRIOR = 1.25, 0.05
_APART = 2.0**20  # more than any picture's width


@dataclass(frozen=True)
class FaceSet:
    """How one labelled set is used."""

    share: float = 1.0  # of the faces drawn, relative to the other sets; 0 leaves the set out
    precision: float = 1.0  # the weight of its landmarks in the loss
    shift: Sequence[float] = (0.0, 0.0)  # added to its points, to match the other sets
    turned: float = 0.0  # a further share, for copies of its faces with their heads turned
    complete: bool = False  # Every face has a row, so all else may be taught as background.


class Group(NamedTuple):
    """Pictures whose faces are drawn equally often."""

    store: Store
    faces: list[Points]  # (faces, 6) for each picture
    details: list[np.ndarray]
    use: FaceSet


class Lottery:
    """Draws numbers in proportion to their weights."""

    def __init__(self, weights: np.ndarray, what: str = "face") -> None:
        if not weights.any():
            raise InputError(f"data: the sets hold no {what} to train on")
        self._ends = np.cumsum(weights) / weights.sum()

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self._ends[:-1].searchsorted(rng.random(count), "right")


class Corpus:
    """Pictures, backgrounds first, and their faces as parallel arrays.

    A face's pose is its box's centre and size, rolled as its points are. Without a box, the pose
    is fitted to the points.

    Attributes:
        points: (faces, 6) labels. details: (faces,) records of `labels.DETAILS`.
        centres, axes: (faces,) their poses. has_roll: whether a pose's roll is known.
        log_aspects: (faces,) of the boxes, were the faces upright; NaN without a box.
        picture_of: (faces,) the picture's number, ascending.
        shares: (faces,) how often each is drawn, by `faces`.
        sizes: (pictures, 2) widths and heights. `scenery` draws pictures.
    """

    def __init__(
        self,
        root: str,
        faces: Mapping[str, Mapping[str, Any]],
        backgrounds: str | None,
        cache: str,
        split: str,
        channels: int = 1,
    ) -> None:
        folder = Path(root).expanduser()
        empty = read_backgrounds(folder / backgrounds, split) if backgrounds else []
        if backgrounds and not empty:
            raise InputError(f"{folder / backgrounds}: no pictures in the {split} split")
        groups = [
            group
            for name, settings in faces.items()
            for group in _groups(folder / name, FaceSet(**settings), split, cache, channels)
        ]
        if not groups:
            raise InputError("data.faces: every set has a share of 0")
        self._gather(Store.of(cache, f"backgrounds-{split}", empty, channels), groups)

    def _gather(self, backgrounds: Store, groups: Sequence[Group]) -> None:
        self.stores = [backgrounds, *(group.store for group in groups)]
        self.channels, self.background_count = backgrounds.channels, len(backgrounds)
        self._firsts = [0, *itertools.accumulate(map(len, self.stores))]
        self.sizes = np.concatenate([store.sizes for store in self.stores])
        are_complete = [True, *(group.use.complete for group in groups)]
        self.is_complete = np.repeat(are_complete, np.diff(self._firsts))
        self.scenery = Lottery(_balanced(self.sizes.prod(1), self.is_complete), "picture")

        faces = [each for group in groups for each in group.faces]
        points = np.concatenate(faces)
        details = np.concatenate([each for group in groups for each in group.details])
        picture_of = np.repeat(np.arange(len(faces)), list(map(len, faces))) + len(backgrounds)
        poses = _poses(points, details["box"])
        # In order of x within each picture, so that a crowd is searched by bisection.
        places = picture_of * _APART + poses[0].real
        order = places.argsort(kind="stable")
        self.points, self.details, self.picture_of = points[order], details[order], picture_of
        self.centres, self.axes, self.log_aspects, self.has_roll = (each[order] for each in poses)
        self._places = places[order]

        group_of = np.searchsorted(self._firsts, picture_of, "right") - 2
        self.precisions = self.details["precision"] * [groups[n].use.precision for n in group_of]
        self.is_sure = (self.details["confidence"] >= SURE) & (self.details["ignore"] == 0)
        sharpness = np.interp(abs(self.axes), _DRAWN, (0, 1))
        drawn = self.is_sure * sharpness * self.details["confidence"] ** 2
        totals = np.bincount(group_of, drawn, len(groups)).clip(1e-9)
        self.shares = drawn * np.divide([group.use.share for group in groups], totals)[group_of]
        self.faces = Lottery(self.shares)

    def picture(self, number: int) -> Picture:
        store = bisect.bisect(self._firsts, number) - 1
        return self.stores[store][number - self._firsts[store]]

    def faces_with_eyes(self, weights: np.ndarray | float = 1.0) -> Lottery:
        has_eyes = ~np.isnan(self.points[:, :2]).any(1)
        return Lottery(self.shares * has_eyes * weights, "face with labelled eyes")

    def faces_near(
        self, pictures: np.ndarray, x: np.ndarray, reach: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a query's number, ascending, and a face in its picture within `reach` of `x`."""
        firsts, ends = self._places.searchsorted(pictures * _APART + [x - reach, x + reach])
        queries = np.repeat(np.arange(len(pictures)), counts := ends - firsts)
        return queries, np.arange(len(queries)) + (ends - counts.cumsum())[queries]


def _balanced(areas: np.ndarray, is_complete: np.ndarray) -> np.ndarray:
    """Complete pictures get at least half of the weight, however few they are."""
    ratio = areas[~is_complete].sum() / max(areas[is_complete].sum(), 1)
    return areas * np.where(is_complete, max(ratio, 1), 1)


def _poses(points: Points, boxes: np.ndarray) -> tuple[Points, Points, np.ndarray, np.ndarray]:
    """Centres, axes, log aspects, and whether the rolls are known."""
    with np.errstate(invalid="ignore", divide="ignore"):
        centres, axes = fit_poses(points[:, ANCHORS])
    has_roll = abs(axes) > 0
    rolls = np.angle(np.where(has_roll, axes, 1))
    x, y, width, height = boxes.T
    # The box bounds a rolled ellipse. Near 45° it says nothing of that ellipse's shape.
    total, cosine = height**2 + width**2, np.cos(2 * rolls)
    prior = _ASPECT_PRIOR * (1 - cosine**2)
    usual = (_USUAL_ASPECT**2 - 1) / (_USUAL_ASPECT**2 + 1)
    excess = ((height**2 - width**2) / total * cosine + prior * usual) / (cosine**2 + prior)
    tall, wide = (np.sqrt(total * (1 + sign * excess.clip(-0.8, 0.8)) / 2) for sign in (1, -1))
    has_box = ~np.isnan(x)
    centres = np.where(has_box, x + width / 2 + 1j * (y + height / 2), centres)
    axes = np.where(has_box, np.sqrt(tall * wide) / BOX_SIDE * np.exp(1j * rolls), axes)
    return centres, axes, np.log(tall / wide), has_roll


def _groups(path: Path, use: FaceSet, split: str, cache: str, channels: int) -> Iterator[Group]:
    if not use.share:
        return
    if is_bioid(path):
        held_out = max(len(read_set(path, "train")) // 10, 1)
        labelled = read_bioid_held_out(path, split, held_out)
    elif use.complete:
        labelled = read_set(path, split)
    else:
        labelled = [each for each in read_labelled(path, split) if len(each.faces)]
    refuse_swapped_eyes(labelled)
    store = Store.of(cache, f"{path.name}-{split}", labelled, channels)
    faces = [picture.faces + complex(*use.shift) for picture in labelled]
    yield Group(store, faces, [picture.details for picture in labelled], use)
    if not use.turned:
        return
    # A second face in the picture would stand in the copy without a label.
    if alone := [n for n, f in enumerate(faces) if len(f) == 1 and not np.isnan(f[0, :2]).any()]:
        turns = Turning(np.concatenate([faces[n] for n in alone]))
        copies = Store(
            cache,
            f"{path.name}-{split}-turned",
            (store.file.name, turns.points.tobytes()),
            lambda: turns.pictures(store[n] for n in alone),
            len(alone),
            channels,
        )
        use = replace(use, share=use.turned, precision=use.precision * 0.6)
        yield Group(copies, list(turns.points[:, None]), [plain_details(1)] * len(alone), use)
