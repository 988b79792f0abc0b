"""One split of all the training sets, decoded once and held as grey pictures."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tqdm import tqdm

from facepyramid.data.labels import ANCHORS, LabelledPicture, read_backgrounds
from facepyramid.data.sets import read_set
from facepyramid.errors import InputError
from facepyramid.media.files import written_whole
from facepyramid.media.grey import GreyPicture
from facepyramid.media.pictures import read_pixels
from facepyramid.pose import fit_poses

_CACHE_VERSION = 1


@dataclass(frozen=True)
class FaceSet:
    """How one labelled set is used."""

    share: float = 1.0  # of the faces drawn, relative to the other sets; 0 leaves the set out
    precision: float = 1.0  # the weight of its landmarks in the loss
    shift: Sequence[float] = (0.0, 0.0)  # added to its labels, to match the other sets


class Corpus:
    """Pictures, backgrounds first, and their faces as parallel arrays.

    Attributes:
        points: (faces, 6) labels. centres, axes: (faces,) their poses.
        picture_of: (faces,) index into `pictures`, ascending.
    """

    def __init__(
        self,
        root: str,
        faces: Mapping[str, Mapping[str, Any]],
        backgrounds: str,
        cache: str,
        split: str,
    ) -> None:
        folder, cache_folder = Path(root).expanduser(), Path(cache).expanduser()
        labelled = read_backgrounds(folder / backgrounds, split)
        self.pictures = _decoded(folder / backgrounds, split, labelled, cache_folder)
        self.background_count = len(self.pictures)
        points, picture_of, shares, precisions = [], [], [], []
        for name, settings in faces.items():
            face_set = FaceSet(**settings)
            if not face_set.share:
                continue
            labelled = [each for each in read_set(folder / name, split) if len(each.faces)]
            count = sum(len(picture.faces) for picture in labelled)
            for index, picture in enumerate(labelled, len(self.pictures)):
                points.append(picture.faces + complex(*face_set.shift))
                picture_of += [index] * len(picture.faces)
            self.pictures += _decoded(folder / name, split, labelled, cache_folder)
            shares += [face_set.share / count] * count
            precisions += [face_set.precision] * count
        self.points = np.concatenate(points)
        self.centres, self.axes = fit_poses(self.points[:, ANCHORS])
        self.picture_of, self.precisions = np.array(picture_of), np.array(precisions)
        self._cumulative_share = np.cumsum(shares) / np.sum(shares)

    def draw_faces(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return np.searchsorted(self._cumulative_share[:-1], rng.random(count))

    def faces_in(self, picture: int) -> slice:
        return slice(*self.picture_of.searchsorted((picture, picture + 1)))


def _decoded(
    folder: Path, split: str, labelled: list[LabelledPicture], cache: Path
) -> list[GreyPicture]:
    if not labelled:
        raise InputError(f"{folder}: no pictures in the {split} split")
    paths = [Path(str(picture.path)) for picture in labelled]
    try:
        stamps = [(str(p.absolute()), p.stat().st_size, p.stat().st_mtime_ns) for p in paths]
    except OSError as error:
        raise InputError.about(error.filename, error) from error
    key = hashlib.sha256(repr((_CACHE_VERSION, stamps)).encode()).hexdigest()[:16]
    file = cache / f"{folder.name}-{split}-{key}.grey"
    if not file.exists():
        _write_cache(file, paths, f"Decoding {folder.name} ({split})")

    # Mapped, so that concurrent runs and loader workers share one copy.
    stored = np.asarray(np.memmap(file, np.uint8, "r"))
    pictures, start = [], 0
    for _ in paths:
        height, width = stored[start : start + 8].view("<i4").tolist()
        start += 8 + height * width
        pictures.append(GreyPicture(stored[start - height * width : start].reshape(height, width)))
        pictures[-1].keep_octaves()
    return pictures


def _write_cache(file: Path, paths: list[Path], description: str) -> None:
    """Each picture as its height and width (two int32) and its grey levels."""
    with written_whole(file) as partial, partial.open("wb") as stream:
        for path in tqdm(paths, description, disable=None):
            grey = Image.fromarray(read_pixels(path)).convert("L")
            stream.write(np.array([grey.height, grey.width], "<i4").tobytes() + grey.tobytes())
