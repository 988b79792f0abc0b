"""The eye refiner."""

from typing import Any

from facepyramid.fpga import outputs
from facepyramid.fpga.patch_net import PatchNet


class EyeRefiner(PatchNet):
    """Finds the pupil in a patch about a right eye. A left eye is shown to it mirrored."""

    def __init__(self, **architecture: Any) -> None:
        super().__init__(outputs=outputs.EYE_OUTPUTS, **architecture)
