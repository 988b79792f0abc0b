"""The patch networks and their heads."""
