"""One `Finder` for each method by which a model finds and follows faces."""

from importlib import import_module

from facepyramid.inference.finders.base import Finder, face_of
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model

__all__ = ["Finder", "face_of", "open_finder"]


def open_finder(options: Options) -> Finder:
    model = Model.open(options.model)
    # Imported by need: all but the default method import torch.
    module = import_module(f"{__name__}.{model.method}")
    return getattr(module, f"{model.method.title()}Finder")(options, model)
