# @package _global_
# The shipped likelihood.
defaults:
  - likelihood
  - override /data: pool

steps: 17000
val_batches: 10
optimizer:
  lr: 0.002
module:
  proposer: runs/scout
  searched: 500
