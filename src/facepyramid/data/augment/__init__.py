"""Random geometry, light and occlusion for training examples."""
