"""Optimisers, and the working set that Rprop needs."""
