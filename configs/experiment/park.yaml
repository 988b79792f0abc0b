# @package _global_
# Liu's detector and FPGA's likelihoods.
defaults:
  - override /data: precise

part: gaussians
steps: 400
steps_per_epoch: 400
val_batches: 100
val_batch_size: 24
network:
  detector: {side: 16, span: 2.0, components: 15, oversampling: 2}
  coarse: {side: 8, span: 2.6, components: 20, oversampling: 4}
  fine: {side: 16, span: 1.8, components: 100, oversampling: 2}
module:
  _target_: facepyramid.training.modules.gaussians.GaussianFitting
  mined: 32
  refit_steps: 20
  false_rate: 2.0e-5
examples:
  _target_: facepyramid.data.datasets.windows.FacesAndScenes
  batch_size: 64
  resolution: 16
  scan_error: [0.09, 0.2, 0.12, 0.12]
  face_size: 64
  scenes: 48
  scene_size: 96
  degraded: 0.15
