# @package _global_
# Future work: more free parameters, on moving input.
defaults:
  - behnke_augmented_moving
  - override /pyramid@network.pyramid: behnke_large

start_from: runs/behnke_large
