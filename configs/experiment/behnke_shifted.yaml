# @package _global_
# The paper's last run, continued with Rprop on pictures that start far from where they were.
defaults:
  - behnke_moving

start_from: runs/behnke_moving
steps: 2000
steps_per_epoch: 1000
module:
  working_set: {first: 12, last: 32}
examples:
  batch_size: 20
  augmentation: {shift: 20}
