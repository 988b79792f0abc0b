# @package _global_
# Ablation.
defaults:
  - behnke_short
  - override /optimizer: adam

steps: 2500
module:
  working_set: null
examples:
  batch_size: 12
