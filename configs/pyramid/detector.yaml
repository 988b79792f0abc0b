# Strides 2, 4, 8 and 16. Each layer has a multiple of 16 arrays, to fill a CPU's vector lanes.
beta: null
bottom_up: true
layers:
  - {excitatory: 8, inhibitory: 8, input: 4, input_stride: 2, input_channels: 3}
  - {excitatory: 16, inhibitory: 16, forward: 4, lateral: 3, backward: 1}
  - {excitatory: 32, inhibitory: 32, forward: 4, lateral: 3, backward: 1}
  - {excitatory: 48, inhibitory: 48, forward: 4, lateral: 3}
