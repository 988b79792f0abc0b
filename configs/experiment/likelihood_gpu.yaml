# @package _global_
# The likelihood on the pool, in batches that fill a GPU.
defaults:
  - likelihood
  - override /data: pool

steps: 24000
steps_per_epoch: 4000
val_batches: 8
trainer:
  precision: bf16-mixed
optimizer:
  lr: 0.003
module:
  replayed: 768
  proposer: default
  searched: 3000
examples:
  batch_size: 3328
