"""A model's parts as PyTorch modules."""

from torch import nn

from facepyramid.fpga.eyes import EyeRefiner
from facepyramid.fpga.likelihood import LearnedLikelihood
from facepyramid.pyramid import Proposer

# Files name a part and never a class, so that opening one cannot run code of its choosing.
NETWORKS: dict[str, type[nn.Module]] = {
    "proposer": Proposer,
    "likelihood": LearnedLikelihood,
    "eyes": EyeRefiner,
}
