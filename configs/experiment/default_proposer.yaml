# @package _global_
# The shipped proposer: the scout, trained on.
defaults:
  - proposer
  - override /data: pool

start_from: runs/scout
seed: 2
steps: 19000
val_batches: 10
