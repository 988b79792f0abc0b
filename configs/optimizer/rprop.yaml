_target_: torch.optim.Rprop
lr: 0.001  # each weight's first step size
etas: [0.5, 1.2]
step_sizes: [1.0e-6, 0.01]
