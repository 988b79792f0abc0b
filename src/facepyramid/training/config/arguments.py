"""The schemas of the sections that describe a class.

A schema holds for the class's subclasses too. It lists the arguments that a class would take with a
senseless value; the class itself refuses an unknown one, and checks the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import torch
from lightning import Trainer
from lightning.pytorch.callbacks import EarlyStopping

from facepyramid.data.datasets.corpus import Corpus
from facepyramid.data.datasets.examples import Crops, Examples
from facepyramid.data.datasets.patches import EyePatches, FacePatches
from facepyramid.data.datasets.scenes import Scenes
from facepyramid.data.datasets.sequences import Sequences
from facepyramid.data.datasets.windows import FacesAndScenes
from facepyramid.data.single_faces import SingleFaces
from facepyramid.data.synthetic.digits import DamagedDigits, Digits
from facepyramid.fpga.coarse_to_fine import Gaussians
from facepyramid.networks.patch_net import PatchNet
from facepyramid.pyramid import Localiser, Proposer, Restorer
from facepyramid.training.config.schema import (
    Amount,
    Count,
    Flag,
    Location,
    Natural,
    Positive,
    Rule,
    Share,
    at_least,
)
from facepyramid.training.modules.gaussians import GaussianFitting
from facepyramid.training.modules.lingering import Lingering
from facepyramid.training.modules.patches import LikelihoodTraining
from facepyramid.training.modules.proposer import ProposerTraining
from facepyramid.training.optim.averaged_rprop import AveragedRprop
from facepyramid.training.optim.working_set import GrowingSubsets, WorkingSet

SCHEMAS: list[tuple[type, type]] = []  # a class, and a schema of its arguments


def _describes(*classes: type) -> Callable[[type], type]:
    def register(schema: type) -> type:
        SCHEMAS.extend((each, schema) for each in classes)
        return schema

    return register


# network


@dataclass
class LayerConfig:
    excitatory: Count
    inhibitory: Natural


@dataclass
class PyramidConfig:
    layers: list[LayerConfig]
    beta: Positive | None
    bottom_up: Flag


@_describes(Proposer, Localiser, Restorer)
@dataclass
class UnrolledConfig:
    pyramid: PyramidConfig
    steps: Count


@_describes(Proposer)
@dataclass
class ProposerConfig:
    square_root: Flag


@_describes(Localiser)
@dataclass
class LocaliserConfig:
    points: Count
    margin: Positive


@_describes(PatchNet)
@dataclass
class PatchNetConfig:
    size: Count
    span: Positive
    hidden: Count
    residual: Flag
    square_root: Flag


@dataclass
class GaussianConfig:
    side: Count
    span: Positive
    components: Count
    oversampling: Count
    linear: Flag


@_describes(Gaussians)
@dataclass
class GaussiansConfig:
    detector: GaussianConfig
    coarse: GaussianConfig
    fine: GaussianConfig
    alpha: Positive | None


# module


@_describes(ProposerTraining)
@dataclass
class ProposerTrainingConfig:
    most_iterations: Natural


@_describes(LikelihoodTraining)
@dataclass
class LikelihoodTrainingConfig:
    replayed: Natural
    remembered: Count
    proposer: Location | None
    searched: Amount
    detection: Amount


@_describes(GaussianFitting)
@dataclass
class GaussianFittingConfig:
    mined: Count
    refit_steps: Count
    false_rate: Share


@_describes(WorkingSet)
@dataclass
class WorkingSetConfig:
    first: Count
    last: Count
    renewal: Share


@_describes(GrowingSubsets)
@dataclass
class GrowingSubsetsConfig:
    first: Count
    whole_from: Annotated[float, Rule("above 0 and at most 1", lambda value: 0 < value <= 1)]


@_describes(Lingering)
@dataclass
class LingeringConfig:
    count: Count
    lifetime: Count


# data


@dataclass
class FaceSetConfig:
    share: Amount
    turned: Amount
    complete: Flag


@_describes(Corpus, SingleFaces)
@dataclass
class FoldersConfig:
    root: Location
    cache: Location


@_describes(Corpus)
@dataclass
class CorpusConfig:
    faces: dict[str, FaceSetConfig]
    backgrounds: Location | None


@_describes(SingleFaces)
@dataclass
class SingleFacesConfig:
    held_out: Natural
    colour: Flag


@_describes(Digits)
@dataclass
class DigitsConfig:
    size: Count
    count: Count


# examples


@_describes(Examples)
@dataclass
class ExamplesConfig:
    batch_size: Count


@_describes(Crops)
@dataclass
class CropsConfig:
    size: Count
    occluded: Share
    blur: Annotated[float, at_least(0.3)]
    strength: Amount
    grey: Share
    backlit: Share


@_describes(Scenes)
@dataclass
class ScenesConfig:
    faceless: Share


@_describes(FacePatches, EyePatches)
@dataclass
class PatchesConfig:
    span: Positive


@_describes(EyePatches)
@dataclass
class EyePatchesConfig:
    least_precision: Share


@dataclass
class AugmentationConfig:
    mirror: Flag
    lighting: Amount
    noise: Amount


@_describes(Sequences)
@dataclass
class SequencesConfig:
    translation: Natural
    length: Count
    augmentation: AugmentationConfig | None
    in_order: Flag


@_describes(FacesAndScenes)
@dataclass
class FacesAndScenesConfig:
    resolution: Positive
    face_size: Count
    scenes: Count
    scene_size: Count
    degraded: Share


@_describes(DamagedDigits)
@dataclass
class DamagedDigitsConfig:
    occluder: Share
    noise: Amount


# optimizer, trainer and callbacks


@_describes(torch.optim.Optimizer)
@dataclass
class OptimizerConfig:
    lr: Positive
    weight_decay: Amount


@_describes(AveragedRprop)
@dataclass
class RpropConfig:
    averaging: Annotated[float, Rule("at least 0 and under 1", lambda value: 0 <= value < 1)]
    eta: Annotated[float, at_least(1)]
    limit: Annotated[float, at_least(1)]
    whitened: Natural


@_describes(Trainer)
@dataclass
class TrainerConfig:
    log_every_n_steps: Count
    accumulate_grad_batches: Count
    enable_progress_bar: Flag


@_describes(EarlyStopping)
@dataclass
class EarlyStoppingConfig:
    patience: Count
