best:  # keeps best.ckpt beside last.ckpt
  _target_: lightning.pytorch.callbacks.ModelCheckpoint
  monitor: val/loss
  mode: min
  filename: best
  enable_version_counter: false
