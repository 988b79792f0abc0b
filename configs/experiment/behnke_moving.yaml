# @package _global_
# The paper's third run: three moving sequences a picture, continued from the second.
defaults:
  - behnke

start_from: runs/behnke_translated
steps: 3000
examples:
  length: 21
val_batches: 27
