# @package _global_
# The shipped localiser, trained on with labelled video. Its state passes from frame to frame.
defaults:
  - behnke_augmented_moving

start_from: behnke
val_batches: 8
val_batch_size: 16
examples:
  _target_: facepyramid.data.datasets.footage.Footage
