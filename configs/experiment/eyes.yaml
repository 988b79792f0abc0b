# @package _global_
defaults:
  - override /data: precise

part: eyes
steps: 40000
network:
  size: 32
  span: 0.7
  convolutions: [[16, 4, 2], [32, 3, 1], [48, 3, 2], [48, 3, 1], [64, 3, 2]]
  hidden: 64
module:
  _target_: facepyramid.training.modules.patches.EyeTraining
examples:
  _target_: facepyramid.data.datasets.patches.EyePatches
  batch_size: 256
  size: ${network.size}
  span: ${network.span}
  occluded: 0.05
  blur: 1.5
