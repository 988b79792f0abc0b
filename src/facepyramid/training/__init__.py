"""Lightning modules, optimisers, checkpoints and export."""
