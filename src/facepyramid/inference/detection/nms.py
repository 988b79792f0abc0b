"""Greedy non-maximum suppression, without comparing every pair of a crowd."""

import numpy as np

# Up to this many boxes, comparing all pairs takes fewer calls than finding those that can overlap.
_FEW = 48
_BLOCK = 2048  # boxes whose pairs are held at once


def nms(
    boxes: np.ndarray,
    scores: np.ndarray,
    max_overlap: float,
    groups: np.ndarray | None = None,
    nested: bool = False,
) -> np.ndarray:
    """Which boxes no kept box with a higher score overlaps. The first of equals wins.

    Args:
        boxes: (4, N) left, top, right and bottom.
        max_overlap: the IoU or, with `nested`, the share of the smaller box that is shared. That
            also removes a nose and mouth that pass for a small face inside a large one.
        groups: (N,) whole numbers. Boxes of different groups leave each other alone.

    Returns:
        (N,) booleans.
    """
    count = len(scores)
    ranked = (-scores).argsort(kind="stable")
    boxes = boxes.take(ranked, 1)
    if groups is not None and np.count_nonzero(groups):  # Lay the groups side by side.
        boxes[::2] += groups[ranked] * (np.ptp(boxes[::2]) + 1)
    if count <= _FEW:
        covers = _overlap(boxes[:, :, None], boxes[:, None], nested) > max_overlap
        stronger, weaker = covers.nonzero()
        stronger, weaker = stronger[in_order := stronger < weaker], weaker[in_order]
    else:
        stronger, weaker = _swept_pairs(boxes, max_overlap, nested)

    # A box that is dropped drops no other. Each round settles one more link of every such chain.
    dropped, active = np.zeros(count, bool), weaker
    while len(active):
        dropped[:] = False
        dropped[active] = True
        before, active = active, weaker[~dropped[stronger]]
        if before.tobytes() == active.tobytes():
            break
    kept = np.empty(count, bool)
    kept[ranked] = ~dropped
    return kept


def are_covered(boxes: np.ndarray, taken: np.ndarray, max_overlap: float) -> np.ndarray:
    """Which of (4, N) boxes a nested NMS would drop for one of the (4, M) `taken`."""
    return np.asarray(
        (_overlap(taken[:, :, None], boxes[:, None], nested=True) > max_overlap).any(0)
    )


def _overlap(stronger: np.ndarray, weaker: np.ndarray, nested: bool) -> np.ndarray:
    sides = np.minimum(stronger[2:], weaker[2:]) - np.maximum(stronger[:2], weaker[:2])
    np.maximum(sides, 0, out=sides)
    shared, one, other = sides[0] * sides[1], _area(stronger), _area(weaker)
    return shared / (np.minimum(one, other) if nested else one + other - shared)


def _area(boxes: np.ndarray) -> np.ndarray:
    sides = boxes[2:] - boxes[:2]
    return sides[0] * sides[1]


def _swept_pairs(boxes: np.ndarray, max_overlap: float, nested: bool) -> np.ndarray:
    """(2, pairs). A box can overlap only those whose left edges lie between its own two."""
    by_left = boxes[0].argsort()
    ends = boxes[0, by_left].searchsorted(boxes[2, by_left])
    pairs = []
    for start in range(0, len(by_left), _BLOCK):
        own = np.arange(start, min(start + _BLOCK, len(by_left)))
        counts = np.maximum(ends[own] - own - 1, 0)
        others = np.arange(counts.sum()) + (own + 1 + counts - counts.cumsum()).repeat(counts)
        one, other = by_left[own].repeat(counts), by_left[others]
        level = (boxes[1][one] < boxes[3][other]) & (boxes[1][other] < boxes[3][one])
        pair = np.sort([one[level], other[level]], 0)
        pairs.append(pair[:, _overlap(boxes[:, pair[0]], boxes[:, pair[1]], nested) > max_overlap])
    return np.hstack(pairs)
