# @package _global_
# Future work: rotation, scale, lighting and noise. Adam needs no working set.
defaults:
  - behnke
  - override /optimizer: adam

steps: 4000
module:
  working_set: null
examples:
  batch_size: 12
  augmentation: {roll: 7, scale: 0.12, shift: 20, mirror: true, lighting: 0.3, noise: 2}
