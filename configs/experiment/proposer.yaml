# @package _global_
defaults:
  - /pyramid@network.pyramid: detector

part: proposer
steps: 70000
network:
  steps: 3
  output_layers: [1, 2]
module:
  _target_: facepyramid.training.modules.proposer.ProposerTraining
examples:
  _target_: facepyramid.data.datasets.scenes.Scenes
  batch_size: 16
  size: 96
  faceless: 0.25
  occluded: 0.17
  blur: 0.7
