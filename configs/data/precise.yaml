# Only cuhk: its labels alone are precise, and its faces near frontal.
defaults:
  - public

faces:
  cuhk: {turned: 0}
  aflw: {share: 0}
  caltech: {share: 0}
