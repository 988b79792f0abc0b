"""Where a proposer sees faces in a corpus: the places that a likelihood will be asked about."""

import math

import numpy as np
import torch
from torch.nn import functional

from facepyramid.data.augment.views import Views, log_uniform, random_views
from facepyramid.data.datasets.examples import Crops
from facepyramid.pose import cell_pose
from facepyramid.pyramid import Proposer

_SIDE, _AT_ONCE = 96, 512
_ZOOMS = 0.2, 1.3
_LEAST_LOGIT = -2.5


@torch.no_grad()
def mine_proposals(proposer: Proposer, examples: Crops, megapixels: float) -> Views:
    """The same in every run of one seed. A view's unit is the proposed eye distance."""
    rng, corpus, cutter = np.random.default_rng(examples.seed), examples.corpus, examples.cutter
    proposer = proposer.to(cutter.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    side = math.ceil(_SIDE / proposer.multiple) * proposer.multiple
    total, found = math.ceil(1e6 * megapixels / side**2), [random_views(rng, corpus, 0)]
    for first in range(0, total, _AT_ONCE):
        views = random_views(rng, corpus, min(_AT_ONCE, total - first))
        zoom = log_uniform(rng, *_ZOOMS, len(views))
        zoom = np.maximum(zoom, 0.7 * side / corpus.sizes[views.picture].max(1))
        views = views.with_unit(1 / zoom)
        pixels = cutter.cut(views, 1.0, side)
        if pixels.shape[3] > proposer.channels:
            pixels = pixels.float().mean(3, True)
        for stride, cells in zip(proposer.strides, proposer(pixels.squeeze(3)), strict=True):
            logits = cells[:, 0]
            is_peak = logits >= functional.max_pool2d(logits, 3, 1, 1).clamp(min=_LEAST_LOGIT)
            view, row, column = is_peak.nonzero().cpu().numpy().T
            offsets = cells[:, 1:].permute(0, 2, 3, 1)[is_peak].cpu().double().numpy()
            corner, axis = cell_pose(0, 0, stride)
            place = corner + stride * (column + 1j * row) - (side - 1) * (0.5 + 0.5j)
            proposed = views[view].moved(np.log(np.full(len(view), axis)), place)
            found.append(proposed.moved(*offsets.view(complex).T))
    proposals = Views.joined(found)
    xy = np.c_[proposals.centre.real, proposals.centre.imag]
    return proposals[((xy > 0) & (xy < corpus.sizes[proposals.picture])).all(1)]
