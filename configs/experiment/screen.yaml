# @package _global_
# A small likelihood that reads every proposal first, and drops the hopeless ones.
defaults:
  - likelihood

part: screen
network:
  size: 24
  span: 4.0
  convolutions: [[64, 8, 4], [64, 3, 1], [64, 3, 2], [64, 3, 1]]
  hidden: 64
  heads: [misalignment, log_sigma, face_logit]
examples:
  blur: 0.8
