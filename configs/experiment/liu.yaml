# @package _global_
# For the baselines, liu and verma. They scan at every pixel, and no FPGA weeds out false faces.
defaults:
  - park

val_batches: 200
module:
  false_rate: 4.0e-6
examples:
  scan_error: [0.09, 0.12, 0.06, 0.06]
