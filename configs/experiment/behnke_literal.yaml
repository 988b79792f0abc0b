# @package _global_
# The paper's first run as it is written: no lingering examples, Riedmiller and Braun's Rprop, and
# random subsets that grow to the whole training set.
defaults:
  - behnke
  - override /optimizer: plain_rprop
  - override /working_set@module.working_set: subsets

steps: 1000
steps_per_epoch: 100
optimizer:
  etas: [0.5, 1.2]
module:
  lingering: null
examples:
  batch_size: 1000  # the whole set
  in_order: true
