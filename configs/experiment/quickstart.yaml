# @package _global_
# The proposer on scenes made from the two shipped portraits: no data needed.
defaults:
  - proposer
  - override /data: portraits

steps: 2000
steps_per_epoch: 250
val_batches: 4
optimizer:
  lr: 0.006
examples:
  size: 64
