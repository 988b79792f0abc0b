# @package _global_
# Ablation: the weights may change their signs.
defaults:
  - behnke_short

module:
  signed: false
