# @package _global_
# Future work: colour input.
defaults:
  - behnke_cuhk
  - override /pyramid@network.pyramid: behnke_colour

data:
  colour: true
