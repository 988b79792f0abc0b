"""Results, overlays and previews."""
