"""The eye refiner."""

from typing import Any

from facepyramid.networks.patch_net import PatchNet


class EyeRefiner(PatchNet):
    """Gives the eye's x and y, in eye distances from the centre of a patch about a right eye.
    A left eye is shown to it mirrored."""

    def __init__(self, **architecture: Any) -> None:
        super().__init__(outputs=2, **architecture)
