# @package _global_
defaults:
  - override /data: precise

part: eyes
steps: 40000
network:
  size: 32
  span: 0.8
  convolutions: [[16, 4, 2], [32, 3, 1], [48, 3, 2], [48, 3, 1], [64, 3, 2]]
  residual: true
  hidden: 64
  heads: [pupil, log_sigma, openness, log_blur]
module:
  _target_: facepyramid.training.modules.patches.EyeTraining
examples:
  _target_: facepyramid.data.datasets.patches.EyePatches
  batch_size: 256
  size: ${network.size}
  span: ${network.span}
  occluded: 0.08
  blur: 2.0
  least_precision: 0.5
