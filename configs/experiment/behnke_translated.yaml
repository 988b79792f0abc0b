# @package _global_
# The paper's second run: each picture also moved by 3 pixels in eight directions.
defaults:
  - behnke

start_from: runs/behnke
steps: 6000
optimizer:
  step_sizes: [0.0003, 0.02]
module:
  working_set: {first: 24, last: 64}
examples:
  batch_size: 39
  translation: 3
