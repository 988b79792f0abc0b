# @package _global_
defaults:
  - /pyramid@network.pyramid: detector

part: proposer
steps: 70000
data:
  channels: ${oc.select:network.pyramid.layers.0.input_channels,1}
network:
  steps: 2
  output_layers: [1, 2, 3]
  square_root: true
module:
  _target_: facepyramid.training.modules.proposer.ProposerTraining
  most_iterations: 10
examples:
  _target_: facepyramid.data.datasets.scenes.Scenes
  batch_size: 16
  size: 96
  faceless: 0.25
  occluded: 0.12
  backlit: 0.03
  strength: 0.6
  grey: 0.2
  blur: 0.8
