"""The methods by which a model finds and follows faces."""

from importlib import import_module

from facepyramid.inference.methods.base import Method
from facepyramid.inference.options import Options
from facepyramid.inference.runtime.model import Model

__all__ = ["REGISTRY", "Method", "open_method"]

# Each is imported only when it is needed, since all but the default import torch.
REGISTRY = {
    "default": "facepyramid.inference.methods.default:DefaultMethod",
    "behnke": "facepyramid.inference.methods.behnke:BehnkeMethod",
    "park": "facepyramid.inference.methods.park:ParkMethod",
    "liu": "facepyramid.inference.methods.liu:LiuMethod",
    "verma": "facepyramid.inference.methods.verma:VermaMethod",
}


def open_method(options: Options) -> Method:
    model = Model.open(options.model)
    module, _, name = REGISTRY[model.method].partition(":")
    return getattr(import_module(module), name)(model, options)
