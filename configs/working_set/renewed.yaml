# It grows from `first` to `last` examples, and each step renews the oldest.
_target_: facepyramid.training.optim.working_set.WorkingSet
first: 12
last: 48
renewal: 0.6
