# @package _global_
# The eye refiner on the pool, in batches that fill a GPU.
defaults:
  - eyes
  - override /data: pool_eyes

steps: 30000
steps_per_epoch: 4000
val_batches: 8
trainer:
  precision: bf16-mixed
optimizer:
  lr: 0.003
examples:
  batch_size: 2048
