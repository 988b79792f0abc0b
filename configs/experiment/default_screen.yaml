# @package _global_
# The shipped screen.
defaults:
  - screen
  - override /data: pool

steps: 12000
val_batches: 10
optimizer:
  lr: 0.002
module:
  proposer: runs/scout
  searched: 400
