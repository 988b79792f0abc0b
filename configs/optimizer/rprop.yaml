# Rprop for mini-batches, and so for any part.
_target_: facepyramid.training.optim.averaged_rprop.AveragedRprop
lr: 0.0006  # each weight's first step size
weight_decay: 0.04
averaging: 0.9
eta: 1.03
limit: 3.0
whitened: 16
