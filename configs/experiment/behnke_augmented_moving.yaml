# @package _global_
# The paper's network at its best, on moving input: the shipped model.
defaults:
  - behnke_augmented

start_from: runs/behnke_augmented
steps: 1500
val_batches: 27
optimizer:
  lr: 0.001
examples:
  batch_size: 8
  length: 21
