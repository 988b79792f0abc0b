# @package _global_
# FPGA as the paper has it: eq. 5's linear features, eq. 13's density, and eq. 10's fixed α.
defaults:
  - park

network:
  fine: {linear: true, components: 50}
  alpha: 1.0e-4  # The paper gives none. Three times this overshoots.
