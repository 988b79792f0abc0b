# @package _global_
# The paper's first run: the 1,000 original pictures.
defaults:
  - /pyramid@network.pyramid: behnke
  - /working_set@module.working_set: renewed
  - override /data: single_faces
  - override /optimizer: scaled_rprop

part: localiser
steps: 9000
steps_per_epoch: 500
val_batches: 9
val_batch_size: 58
network:
  steps: 10
  points: 2
  margin: 4
  cells: [48, 36]
module:
  _target_: facepyramid.training.modules.localiser.LocaliserTraining
  sigmas: [1.25, 0.9, 0.7]
  lingering:
    _target_: facepyramid.training.modules.lingering.Lingering
    count: 3
    lifetime: 12
examples:
  _target_: facepyramid.data.datasets.sequences.Sequences
  batch_size: 29
  translation: 0
  length: 1
  cells: ${network.cells}
  augmentation: null
val_examples:
  translation: 0
  augmentation: null
  in_order: true
