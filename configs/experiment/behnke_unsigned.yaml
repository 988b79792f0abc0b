# @package _global_
# Ablation: the weights may change their signs.
defaults:
  - behnke_short

signed: false
