"""The Lightning module of each part."""
