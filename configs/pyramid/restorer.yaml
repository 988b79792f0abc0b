# Strides 1, 2 and 4. Each layer sees the picture, and feedback tells the lowest what is covered.
beta: null
bottom_up: true
layers:
  - {excitatory: 4, inhibitory: 4, input: 3, backward: 2}
  - {excitatory: 16, inhibitory: 16, input: 6, input_stride: 2, forward: 2, lateral: 1, backward: 2}
  - {excitatory: 32, inhibitory: 32, input: 12, input_stride: 4, forward: 2, lateral: 3}
