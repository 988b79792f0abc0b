# @package _global_
# The paper's recipe: Rprop over a growing working set.
defaults:
  - proposer
  - override /optimizer: plain_rprop

steps: 2000
steps_per_epoch: 200
module:
  most_iterations: 0  # Rprop needs the same objective at every step.
  working_set:
    _target_: facepyramid.training.optim.working_set.WorkingSet
    first: 16
    last: 160
    renewal: 0.05
