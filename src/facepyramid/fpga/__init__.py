"""Face Probability Gradient Ascent.

J. H. Park, H. C. Choi and S. D. Kim, "Bayesian Face Detection in an Image Sequence Using Face
Probability Gradient Ascent". Equation numbers in this package are the paper's.

A tensor of poses is (N, 4): scale (eye distance in pixels), roll (radians, clockwise), x and y.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from facepyramid.fpga.ascent import ascend, trace_ascent
    from facepyramid.fpga.gaussian import GaussianLikelihood
    from facepyramid.fpga.likelihood import LearnedLikelihood, Likelihood
    from facepyramid.fpga.prior import MarkovPrior
    from facepyramid.fpga.warping import warp

__all__ = [
    "GaussianLikelihood",
    "LearnedLikelihood",
    "Likelihood",
    "MarkovPrior",
    "ascend",
    "trace_ascent",
    "warp",
]

# Loaded on first use, so that detection can take the Gauss-Newton step without importing torch.
_MODULES = {
    "GaussianLikelihood": "gaussian",
    "LearnedLikelihood": "likelihood",
    "Likelihood": "likelihood",
    "MarkovPrior": "prior",
    "ascend": "ascent",
    "trace_ascent": "ascent",
    "warp": "warping",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
