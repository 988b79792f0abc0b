# The paper's wiring with 8, 16, 32 and 32 arrays.
beta: 10.0
bottom_up: false
layers:
  - {excitatory: 6, inhibitory: 2, input: 5, lateral: 3, backward: 2, inhibition: 5}
  - {excitatory: 12, inhibitory: 4, input: 5, forward: 4, lateral: 3, backward: 2, inhibition: 5}
  - {excitatory: 24, inhibitory: 8, input: 5, forward: 4, lateral: 3, backward: [9, 12], inhibition: 5}
  - {excitatory: 24, inhibitory: 8, forward: [9, 12], lateral: 1, inhibition: 1}
