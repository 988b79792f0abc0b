"""Pictures and video in; overlays and tables out."""
