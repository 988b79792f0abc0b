# @package _global_
part: eyes
steps: 30000
data:
  faces:  # Only cuhk's labels are precise enough.
    cuhk: {turned: 0}
    aflw: {share: 0}
    caltech: {share: 0}
network:
  size: 32
  span: 0.7
  convolutions: [[16, 4, 2], [32, 3, 2], [32, 3, 1], [64, 3, 2]]
  hidden: 64
module:
  _target_: facepyramid.training.patches.EyeTraining
examples:
  _target_: facepyramid.data.patches.EyePatches
  batch_size: 256
  size: ${network.size}
  span: ${network.span}
  occluded: 0.05
  blur: 1.5
  glancing: 0.3
  glinting: 0.1
val_examples:
  glancing: 0
  glinting: 0
