"""What `Detector` and `Tracker` ask of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from facepyramid.errors import InputError
from facepyramid.inference.detection.detections import Detection, Detections, log_odds
from facepyramid.inference.detection.nms import are_covered, nms
from facepyramid.inference.detection.search import ROLL_RANGE, Search, Tile
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model
from facepyramid.inference.tracking.stream import Stream
from facepyramid.media.images.sampling import Picture


class Method(ABC):
    """A model's networks under one set of options. It keeps nothing between calls."""

    colour, pictures_at_once = False, 1
    # Of the options that only some methods can honour, those that this one does.
    extras: tuple[str, ...] = ()

    def __init__(self, model: Model, options: Options) -> None:
        for name in ("iterations", "likelihood"):
            if getattr(options, name) is not None and name not in self.extras:
                raise InputError(f"the {model.method} model has no use for {name}; leave it unset")
        self.model, self.settings, self.options = model, model.detection, options
        asked = options.min_confidence
        self.min_confidence = self.settings.min_confidence if asked is None else asked
        self.least_logit = log_odds(self.min_confidence)

    @abstractmethod
    def find(self, pictures: Sequence[Picture]) -> Detections:
        """The faces in the pictures, one a place."""

    @abstractmethod
    def align(self, pictures: Sequence[Picture], starts: Detections) -> Detections:
        """The most face-like pose near each start."""

    @abstractmethod
    def stream(self) -> Stream:
        """For one shot of a video."""

    def refine(self, pictures: Sequence[Picture], found: Detections) -> Detections:
        """With their eyes placed precisely, if the model can."""
        return found

    def detect(self, pictures: Sequence[Picture]) -> Detections:
        """What to report of each picture: the sure faces by size, then the others by score."""
        found = self.find(pictures)
        if len(found) > 1:
            is_sure = found.logit >= log_odds(self.settings.sure_confidence)
            merit = np.where(is_sure, abs(found.axis), found.logit)
            found = found[np.lexsort((-merit, ~is_sure, found.picture))]
            if self.options.max_faces:
                place = np.arange(len(found)) - found.picture.searchsorted(found.picture)
                found = found.where(place < self.options.max_faces)
        return self.refine(pictures, found)

    def reach(self, picture: Picture) -> float:
        """The smallest eye distance to look for."""
        share = self.settings.reach_share * min(picture.width, picture.height)
        return float(self.options.min_eye_distance or max(share, self.settings.least_reach))

    def tiles(self, search: Search, pictures: Sequence[Picture]) -> list[Tile]:
        """Those of a whole search."""
        tiles = []
        for n, picture in enumerate(pictures):
            for one_pass in search.passes(picture, self.reach(picture), self.options.max_roll, n):
                tiles += one_pass
            picture.keep_octaves()
        return tiles

    def distinct(
        self, found: Detections, iou: float, known: Sequence[Detection] = ()
    ) -> Detections:
        """Where to climb from: neither twice from one pose, nor from a `known` face."""
        groups = found.picture
        if self.options.max_roll > ROLL_RANGE:  # The right way up is not yet known.
            groups = 4 * groups + np.round(np.angle(found.axis) / (np.pi / 2)).astype(int) % 4
        return self._suppressed(found, groups, iou, False, known)

    def faces(
        self,
        pictures: Sequence[Picture],
        found: Detections,
        least_logit: float,
        known: Sequence[Detection] = (),
    ) -> Detections:
        """The one threshold and the one NMS. A face's centre must be in the picture."""
        if not len(found := found.where(found.logit >= least_logit)):
            return found
        halves = np.array([complex(each.width, each.height) / 2 for each in pictures])[
            found.picture
        ]
        within = abs((found.centre + (0.5 + 0.5j) - halves).view(float)) <= halves.view(float)
        found = found.where(within[::2] & within[1::2])
        return self._suppressed(found, found.picture, self.settings.max_overlap, True, known)

    def _suppressed(
        self,
        found: Detections,
        groups: np.ndarray,
        overlap: float,
        nested: bool,
        known: Sequence[Detection],
    ) -> Detections:
        if len(found) + len(known) < 2 or not len(found):
            return found
        boxes = found.boxes(self.settings.oval)
        if known:
            taken = np.array([each.box(self.settings.oval) for each in known]).T
            free = ~are_covered(boxes, taken, self.settings.max_overlap)
            found, boxes, groups = found.where(free), boxes[:, free], groups[free]
        if len(found) < 2:
            return found
        return found.where(nms(boxes, found.logit, overlap, groups, nested))
