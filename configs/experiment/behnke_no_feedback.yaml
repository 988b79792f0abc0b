# @package _global_
# Ablation.
defaults:
  - behnke_short
  - override /pyramid@network.pyramid: behnke_no_feedback

steps: 1750
