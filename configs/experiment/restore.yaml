# @package _global_
# The pyramid on another task: it removes noise from digits, and fills in what is covered.
defaults:
  - /pyramid@network.pyramid: restorer
  - override /data: digits

part: restorer
steps: 5000
steps_per_epoch: 1000
val_batches: 4
val_batch_size: 128
optimizer:
  lr: 0.004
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
