# @package _global_
# Future work: more free parameters.
defaults:
  - behnke_augmented
  - override /pyramid@network.pyramid: behnke_large

steps: 6000
