# @package _global_
# The proposer on the pool, in batches that fill a GPU.
defaults:
  - proposer
  - override /data: pool

steps: 24000
steps_per_epoch: 4000
val_batches: 8
trainer:
  precision: bf16-mixed
optimizer:
  lr: 0.003
examples:
  batch_size: 128
  size: 144
