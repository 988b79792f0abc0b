_target_: facepyramid.training.optim.muon.Muon
lr: 0.0015
weight_decay: 0.04
