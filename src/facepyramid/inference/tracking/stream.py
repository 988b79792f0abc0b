"""What the face list asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from facepyramid.inference.detection.detections import Detection
from facepyramid.media.images.sampling import Picture


class Stream(ABC):
    """A model at work on one shot of a video. Whatever it must remember of the frames is here, so
    that the model itself has no state."""

    # A model that does not follow faces searches every frame, and the face list only gives ids.
    follows = True

    @abstractmethod
    def search(
        self, frame: Picture, time: float, known: Sequence[Detection], lost: Sequence[Detection]
    ) -> list[Detection]:
        """Faces other than the `known` ones. It is asked in every frame, and chooses where and
        when to look. `lost` are the expected poses at which `follow` has just found nothing."""

    @abstractmethod
    def follow(
        self, frame: Picture, expected: Sequence[Detection], ids: Sequence[int]
    ) -> list[Detection]:
        """The most face-like pose near each of the tracks' `expected` ones, whose `sigma` is that
        of the Markov prior."""

    def refine(self, frame: Picture, faces: list[Detection]) -> list[Detection]:
        """With their eyes placed precisely, if the model can."""
        return faces
