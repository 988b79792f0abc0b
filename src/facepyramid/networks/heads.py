"""The named outputs that a patch network can have. Lengths are eye distances in the patch's frame.

A network's `heads` argument lists some of these, and its graph's outputs bear their names.
"""

from collections.abc import Iterable
from itertools import accumulate

# How many values each gives for a patch.
WIDTHS = {
    "misalignment": 4,  # z: the `Offset` from the patch's pose to the face's
    "log_sigma": 1,  # ln of the standard error of each value of `misalignment` or `pupil`
    "face_logit": 1,
    "landmarks": 10,  # x, y of each landmark, less the mean face's
    "log_aspect": 1,  # ln(height / width) of the face's box, were the face upright
    "head_pose": 2,  # yaw and pitch, in radians
    "visibility": 5,  # a logit for each landmark
    "pupil": 2,  # x, y from the patch's middle
    "openness": 1,  # 0 is shut and about 1 is ordinarily open
    "log_blur": 1,  # ln of the blur's standard deviation
}

# What each kind of network has unless its arguments say otherwise.
LIKELIHOOD_HEADS = ("misalignment", "log_sigma", "face_logit", "landmarks")
EYE_HEADS = ("pupil",)


def columns(heads: Iterable[str]) -> dict[str, slice]:
    """Where each head lies in a row that holds them all."""
    heads = list(heads)
    if unknown := [name for name in heads if name not in WIDTHS]:
        raise ValueError(f"there is no head {unknown[0]}, only {', '.join(WIDTHS)}")
    ends = accumulate(WIDTHS[name] for name in heads)
    return {name: slice(end - WIDTHS[name], end) for name, end in zip(heads, ends, strict=True)}
