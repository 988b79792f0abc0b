# @package _global_
# The shipped eye refiner.
defaults:
  - eyes
  - override /data: pool_eyes

steps: 22000
val_batches: 10
