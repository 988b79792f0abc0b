# @package _global_
# A briefly trained proposer, so that the likelihoods need not wait for the real one.
defaults:
  - proposer
  - override /data: pool

steps: 8000
val_batches: 10
optimizer:
  lr: 0.002
