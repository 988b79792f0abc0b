"""The measures of Behnke's section 4, for a model that gives one face a picture."""

from typing import TYPE_CHECKING

import numpy as np

from facepyramid.face import d_eye

if TYPE_CHECKING:
    from torch import Tensor

MISSED = 0.25  # the d_eye from which a face counts as mislocalised


def eye_errors(found: "Tensor", labelled: "Tensor") -> np.ndarray:
    """d_eye for (..., points, 2) positions that start with the eyes."""
    return d_eye(*(each[..., :2, :].cpu().numpy() @ (1, 1j) for each in (found, labelled)))


def rejection_curve(errors: np.ndarray, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At index n, the misses left and the mean d_eye after rejecting the n least sure examples."""
    # Among equally sure examples, the worst is rejected last.
    surest_first = errors[np.lexsort((errors, confidence))][::-1]
    misses = np.cumsum(surest_first >= MISSED)
    return misses[::-1], (np.cumsum(surest_first) / np.arange(1, len(errors) + 1))[::-1]
