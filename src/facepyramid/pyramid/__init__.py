"""Behnke's Neural Abstraction Pyramid, the paper's localiser and the many-face proposer."""

from facepyramid.pyramid.localiser import Localiser
from facepyramid.pyramid.network import LayerSpec, Pyramid, State
from facepyramid.pyramid.proposer import Proposer
from facepyramid.pyramid.templates import Template, keep_signs

__all__ = ["LayerSpec", "Localiser", "Proposer", "Pyramid", "State", "Template", "keep_signs"]
