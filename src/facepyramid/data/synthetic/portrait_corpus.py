"""The two shipped portraits as a corpus, for a run that needs no data."""

from collections.abc import Iterator

import cv2
import numpy as np

from facepyramid.data.datasets.corpus import Corpus, FaceSet, Group
from facepyramid.data.datasets.store import Store
from facepyramid.data.formats.labels import UNLABELLED, LabelledPicture
from facepyramid.data.synthetic.motion import PORTRAIT_EYES, PORTRAITS
from facepyramid.media.images.sampling import Pixels

_TEXTURES = 16


class PortraitCorpus(Corpus):
    """Both splits show the same two faces, so validation says nothing about other people."""

    def __init__(self, cache: str, split: str, channels: int = 1) -> None:
        faces = [np.array([[*eyes] + [UNLABELLED] * 4]) for eyes in PORTRAIT_EYES.values()]
        labelled = list(map(LabelledPicture, map(PORTRAITS.joinpath, PORTRAIT_EYES), faces))
        store = Store.of(cache, "portraits", labelled, channels)
        portraits = Group(store, faces, [each.details for each in labelled], FaceSet())
        self._gather(Store(cache, "textures", (), _textures, _TEXTURES, channels), [portraits])


def _textures() -> Iterator[Pixels]:
    rng = np.random.default_rng(0)
    for _ in range(_TEXTURES):
        blocks = rng.integers(256, size=rng.integers(4, 40, 2), dtype=np.uint8)
        smoothing = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
        yield np.asarray(cv2.resize(blocks, (256, 256), interpolation=smoothing))
