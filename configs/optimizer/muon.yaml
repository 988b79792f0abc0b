_target_: facepyramid.training.muon.Muon
lr: 0.004
weight_decay: 0.04
