# @package _global_
part: likelihood
steps: 80000
data:
  channels: ${network.channels}
network:
  size: 48
  span: 5.0
  channels: 3
  square_root: true
  residual: true
  convolutions:  # channels, window, stride
    - [64, 8, 4]
    - [64, 3, 1]
    - [96, 3, 2]
    - [96, 3, 1]
    - [96, 3, 1]
    - [128, 3, 2]
    - [128, 3, 1]
    - [128, 3, 1]
  hidden: 128
  heads: [misalignment, log_sigma, face_logit, landmarks, log_aspect, head_pose, visibility]
module:
  _target_: facepyramid.training.modules.patches.LikelihoodTraining
  replayed: 64
  remembered: 100000
  proposer: null  # a run or model whose proposals supply patches
  searched: 300  # megapixels in which it proposes
  detection: 5
examples:
  _target_: facepyramid.data.datasets.patches.FacePatches
  batch_size: 256
  size: ${network.size}
  span: ${network.span}
  occluded: 0.18
  backlit: 0.03
  strength: 0.7
  grey: 0.2
  blur: 1.3
