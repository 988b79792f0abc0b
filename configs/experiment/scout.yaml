# @package _global_
# A briefly trained proposer, so that the likelihoods need not wait for the real one.
defaults:
  - proposer_gpu
  - override /data: pool_wider

steps: 2000
steps_per_epoch: 2000
