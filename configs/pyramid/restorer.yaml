# Strides 1, 2 and 4. Feedback tells the lowest layer what lies under an occluder.
beta: null
bottom_up: true
layers:
  - {excitatory: 4, inhibitory: 4, input: 5, lateral: 3, backward: 2}
  - {excitatory: 12, inhibitory: 12, forward: 4, lateral: 3, backward: 2}
  - {excitatory: 24, inhibitory: 24, forward: 4, lateral: 3}
