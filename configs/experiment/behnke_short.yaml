# @package _global_
# The ablations' control. Their steps are set so that each takes as long as this run.
defaults:
  - behnke

steps: 1500
steps_per_epoch: 500
examples:
  translation: 3
