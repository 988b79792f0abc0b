_target_: facepyramid.training.muon.Muon
lr: 0.0015
weight_decay: 0.04
