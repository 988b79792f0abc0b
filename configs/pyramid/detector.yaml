# Strides 2, 4 and 8. Each layer has a multiple of 16 arrays, to fill a CPU's vector lanes.
beta: null
bottom_up: true
layers:
  - {excitatory: 16, inhibitory: 16, input: 4, input_stride: 2}
  - {excitatory: 16, inhibitory: 16, forward: 4, lateral: 3, backward: 1}
  - {excitatory: 24, inhibitory: 24, forward: 4, lateral: 3}
