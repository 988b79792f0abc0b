"""Face Probability Gradient Ascent.

J. H. Park, H. C. Choi and S. D. Kim, "Bayesian Face Detection in an Image Sequence Using Face
Probability Gradient Ascent". Equation numbers in this package are the paper's.

A tensor of poses is (N, 4): scale (eye distance in pixels), roll (radians, clockwise), x and y.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facepyramid.fpga.ascent import ascend
    from facepyramid.fpga.likelihood import LearnedLikelihood, Likelihood
    from facepyramid.fpga.prior import MarkovPrior
    from facepyramid.fpga.warping import warp

__all__ = ["LearnedLikelihood", "Likelihood", "MarkovPrior", "ascend", "warp"]

# Loaded on first use, so that detection can take the Gauss-Newton step without importing torch.
_MODULES = {
    "LearnedLikelihood": "likelihood",
    "Likelihood": "likelihood",
    "MarkovPrior": "prior",
    "ascend": "ascent",
    "warp": "warping",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
