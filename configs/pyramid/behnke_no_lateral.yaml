# The paper's network without the excitatory cells' lateral links.
beta: 10.0
bottom_up: false
layers:
  - {excitatory: 4, inhibitory: 2, input: 5, backward: 2, inhibition: 5}
  - {excitatory: 8, inhibitory: 4, input: 5, forward: 4, backward: 2, inhibition: 5}
  - {excitatory: 16, inhibitory: 8, input: 5, forward: 4, backward: [9, 12], inhibition: 5}
  - {excitatory: 10, inhibitory: 5, forward: [9, 12], inhibition: 1}
