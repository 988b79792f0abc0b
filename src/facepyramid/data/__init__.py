"""Label readers, augmentation, training examples and synthetic motion."""
