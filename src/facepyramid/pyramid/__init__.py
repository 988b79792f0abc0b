"""Behnke's Neural Abstraction Pyramid, and the many-face proposer built from it."""

from facepyramid.pyramid.network import LayerSpec, Pyramid, State
from facepyramid.pyramid.proposer import Proposer
from facepyramid.pyramid.templates import Template, keep_signs

__all__ = ["LayerSpec", "Proposer", "Pyramid", "State", "Template", "keep_signs"]
