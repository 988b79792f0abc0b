# @package _global_
part: likelihood
steps: 100000
network:
  size: 32
  span: 3.0
  convolutions: [[16, 4, 2], [32, 3, 2], [32, 3, 1], [64, 3, 2], [64, 3, 1]]
  hidden: 128
module:
  _target_: facepyramid.training.patches.LikelihoodTraining
  replayed: 48
  remembered: 50000
examples:
  _target_: facepyramid.data.patches.FacePatches
  batch_size: 256
  size: ${network.size}
  span: ${network.span}
  occluded: 0.2
  blur: 1.0
