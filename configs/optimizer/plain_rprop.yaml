# torch's own. It needs a steady objective: a working set, or the whole set.
_target_: torch.optim.Rprop
lr: 0.001  # each weight's first step size
etas: [0.7, 1.2]  # The usual 0.5 shrinks the steps too fast on a changing set.
step_sizes: [1.0e-7, 0.005]
