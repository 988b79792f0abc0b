# @package _global_
# A screen with all the likelihood's heads, which settles sure faces, in batches that fill a GPU.
defaults:
  - screen
  - override /data: pool

steps: 20000
steps_per_epoch: 4000
val_batches: 8
network:
  size: 32
  convolutions: [[64, 8, 4], [64, 3, 1], [64, 3, 2], [64, 3, 1], [64, 3, 1], [96, 3, 2]]
  hidden: 128
  heads: [misalignment, log_sigma, face_logit, landmarks, log_aspect, head_pose, visibility]
trainer:
  precision: bf16-mixed
optimizer:
  lr: 0.003
module:
  replayed: 768
  detection: 3
  proposer: default
  searched: 3000
examples:
  batch_size: 3328
  blur: 1.1
