"""The picture sets that the default model learns from, and how each is labelled and stored."""

from collections.abc import Callable
from typing import NamedTuple

from experiments.labelling import annotations


class Source(NamedTuple):
    folder: str  # under the pool, or with "data/" under the research sets
    searched: int = 1024  # the longer side of the teacher's finest view
    face_size: int = 130  # The copy shrinks until its smaller faces are this many pixels (√wh)...
    sides: tuple[int, int] = (128, 1024)  # ...with its longer side within these bounds.
    authors: Callable | None = None
    odds: float = 1.0  # of a real face against WIDER's, which has fewer animals and flowers
    meshed: bool = True


_SCENES, _PORTRAITS = {"face_size": 36}, {"sides": (128, 384)}
_THINGS = _SCENES | {"odds": 0.15, "meshed": False}

SOURCES = {
    "wider": Source("wider/WIDER_train/images", 800, 44, (400, 1024), annotations.wider),
    "coco": Source("coco", 1024, 36, (400, 640), annotations.coco, odds=0.5),
    "crowds": Source("crowds", 1536, 24, (640, 1024), annotations.crowds),
    "sports": Source("sports", 560, 30, (160, 320), odds=1.5),
    "actions": Source("actions", 560, 40, (180, 320)),
    "flickr": Source("flickr", 900, 36, (320, 500), odds=0.5),
    "flickr_small": Source("flickr_small", 480, 30, (144, 224), odds=0.5, meshed=False),
    "mafa": Source("mafa", 640, 44, (160, 480), annotations.mafa, meshed=False),
    "masks": Source("masks", 720, 36, (200, 480), annotations.masks, odds=2, meshed=False),
    "news": Source("news", 512, 40, (176, 360)),
    "caltech": Source("data/caltech/images", 400, 40, (128, 480), annotations.points_csv(0.4)),
    "cuhk": Source("data/cuhk/images", 320, authors=annotations.points_csv(0.45)),
    "aflw": Source("data/aflw/images", 224, authors=annotations.points_csv(0.45, 1.6 + 0.8j)),
    "celebahq": Source("celebahq", 256, **_PORTRAITS),
    "ciplab": Source("ciplab", 256, **_PORTRAITS),
    "mebeauty": Source("mebeauty", 320, **_PORTRAITS),
    "helen": Source("helen", 448, **_PORTRAITS),
    "london": Source("london", 256, authors=annotations.london, **_PORTRAITS),
    "pointing04": Source("pointing04", 320, 80, authors=annotations.pointing04),
    "drivers": Source("drivers", 320, 110, **_PORTRAITS),
    "imagenet": Source("imagenet", 640, sides=(300, 400), **_THINGS),
    "bsds": Source("bsds", 640, sides=(360, 480), **_THINGS),
    "flowers": Source("flowers", 256, sides=(112, 224), **_THINGS),
    "hands": Source("hands", 128, sides=(64, 100), **_THINGS),
}
