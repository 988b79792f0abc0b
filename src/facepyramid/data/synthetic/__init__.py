"""Clips and corpora that need no data."""
