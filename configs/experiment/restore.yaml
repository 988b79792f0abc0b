# @package _global_
# The pyramid on another task: it removes noise from digits, and fills in what is covered.
defaults:
  - /pyramid@network.pyramid: restorer
  - override /data: digits
  - override /optimizer: rprop

part: restorer
steps: 4500
steps_per_epoch: 500
val_batches: 4
val_batch_size: 128
optimizer:
  lr: 0.002
network:
  _target_: facepyramid.pyramid.Restorer
  steps: 4
module:
  _target_: facepyramid.training.modules.restorer.RestorerTraining
examples:
  _target_: facepyramid.data.synthetic.digits.DamagedDigits
  batch_size: 24
  occluder: 0.33
  noise: 0.2
