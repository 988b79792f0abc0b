# @package _global_
part: likelihood
steps: 80000
network:
  size: 32
  span: 3.0
  convolutions: [[32, 4, 2], [64, 3, 2], [64, 3, 1], [64, 3, 2], [64, 3, 1], [64, 3, 1], [96, 3, 2]]
  hidden: 128
module:
  _target_: facepyramid.training.modules.patches.LikelihoodTraining
  replayed: 64
  remembered: 50000
examples:
  _target_: facepyramid.data.datasets.patches.FacePatches
  batch_size: 256
  size: ${network.size}
  span: ${network.span}
  occluded: 0.27
  blur: 1.0
