_target_: facepyramid.training.optim.rprop.ScaledRprop
lr: 0.003  # each weight's first step size
etas: [0.8, 1.2]
step_sizes: [0.0004, 0.02]
