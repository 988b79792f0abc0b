"""Hydra configs, installed as `facepyramid.configs`."""
