"""The eye refiner."""

from collections.abc import Sequence
from typing import Any

from facepyramid.networks.heads import EYE_HEADS
from facepyramid.networks.patch_net import PatchNet


class EyeRefiner(PatchNet):
    """Reads a patch about a right eye. A left eye is shown to it mirrored."""

    def __init__(self, heads: Sequence[str] = EYE_HEADS, **architecture: Any) -> None:
        super().__init__(heads=heads, **architecture)
