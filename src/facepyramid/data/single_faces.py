"""Pictures that each show one labelled face: what the paper's models train on."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from facepyramid.data.datasets.store import DEFAULT_CACHE, Store
from facepyramid.data.formats.bioid import read_bioid, read_bioid_held_out
from facepyramid.data.formats.checking import refuse_swapped_eyes
from facepyramid.data.formats.labels import MIRRORED, LabelledPicture
from facepyramid.data.formats.markup import POINTS
from facepyramid.data.formats.sets import is_bioid, read_set
from facepyramid.errors import InputError
from facepyramid.media.images.sampling import Picture


class SingleFaces:
    """One split of a labelled set, less the pictures that have several faces or none.

    BioID has no `val` split. `held_out` of its training pictures serve as one, for choosing
    settings; with 0, validation shows the test split, and logs it as `test/`.

    Attributes:
        names: of the points: the eyes and then those given, or else all that the set has.
        points: (pictures, names) labels.
        follows: (pictures,) whether each is the frame after the one before it, in one video.
    """

    mirrored: Sequence[int] = MIRRORED  # what each point is called in a mirror

    def __init__(
        self,
        root: str,
        split: str,
        held_out: int = 0,
        colour: bool = False,
        cache: str = DEFAULT_CACHE,
        names: Sequence[str] | None = None,
    ) -> None:
        labelled = [each for each in self.read(root, split, held_out) if _is_single(each)]
        if not labelled:
            raise InputError(f"{root}: no pictures with one face and its eyes in the {split} split")
        refuse_swapped_eyes(labelled)
        twins = _twins(labelled, names, root)
        self.names = list(twins)
        self.points = np.concatenate([picture.points(self.names) for picture in labelled])
        if tuple(self.names) != POINTS:
            self.mirrored = [self.names.index(twin) for twin in twins.values()]
        self.follows = np.array([False, *(_follows(*pair) for pair in pairwise(labelled))])
        self.is_test = split != "train" and not held_out and is_bioid(Path(root).expanduser())
        self._store = Store.of(cache, f"{Path(root).stem}-{split}", labelled, 3 if colour else 1)

    @property
    def stores(self) -> list[Store]:
        return [self._store]

    def __len__(self) -> int:
        return len(self.points)

    def read(self, root: str, split: str, held_out: int) -> list[LabelledPicture]:
        return _read(Path(root).expanduser(), split, held_out)

    def planes(self, picture: int) -> list[Picture]:
        """Its grey plane, or with `colour` its red, green and blue ones."""
        return self._store.planes(picture)


def _twins(
    labelled: Sequence[LabelledPicture], chosen: Sequence[str] | None, root: str
) -> dict[str, str]:
    """Each point's name, and its name in a mirror. Twins that were not asked for come last, where
    the network does not learn them, and may be unlabelled throughout."""
    twins = {
        name: markup.twin(name)
        for markup in dict.fromkeys(picture.markup for picture in labelled)
        for name in (*POINTS, *markup.further)
    }
    if unknown := [name for name in chosen or () if name not in twins]:
        raise InputError(f"{root}: has no point {unknown[0]}, only {', '.join(twins)}")
    own = {name: twins[name] for name in (twins if chosen is None else (*POINTS[:2], *chosen))}
    return own | {twin: twin and name for name, twin in own.items() if twin not in own}


def _is_single(picture: LabelledPicture) -> bool:
    return len(picture.faces) == 1 and not np.isnan(picture.faces[0, :2]).any()


def _follows(last: LabelledPicture, picture: LabelledPicture) -> bool:
    return last.frame is not None and (picture.path, picture.frame) == (last.path, last.frame + 1)


def _read(root: Path, split: str, held_out: int) -> list[LabelledPicture]:
    if not is_bioid(root):
        return read_set(root, split)
    if split == "test" or (split == "val" and not held_out):
        return read_bioid(root, "test")
    return read_bioid_held_out(root, split, held_out)
