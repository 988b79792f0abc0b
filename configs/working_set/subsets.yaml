# Behnke's own: random subsets that grow to the whole set, which one batch must hold.
_target_: facepyramid.training.optim.working_set.GrowingSubsets
first: 12
whole_from: 0.8  # of the run
