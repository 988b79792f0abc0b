"""Behnke's Neural Abstraction Pyramid, and three uses of it: localiser, proposer and restorer."""

from facepyramid.pyramid.localiser import Localiser
from facepyramid.pyramid.network import LayerSpec, Pyramid, State
from facepyramid.pyramid.proposer import Proposer
from facepyramid.pyramid.restorer import Restorer
from facepyramid.pyramid.templates import Template, keep_signs

__all__ = [
    "LayerSpec",
    "Localiser",
    "Proposer",
    "Pyramid",
    "Restorer",
    "State",
    "Template",
    "keep_signs",
]
