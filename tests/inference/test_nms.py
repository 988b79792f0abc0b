import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.inference.detection.nms import nms


def overlap(one, other, nested):
    shared = np.prod((np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0))
    areas = [np.prod(box[2:] - box[:2]) for box in (one, other)]
    return shared / (min(areas) if nested else sum(areas) - shared)


@pytest.mark.parametrize("count", [1, 12, 90])
@given(st.integers(0, 999), st.floats(0.1, 0.8), st.booleans(), st.integers(1, 3))
def test_it_keeps_what_the_greedy_loop_keeps(count, seed, most, nested, pictures):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-20, 6 * count**0.5, (2, count))
    boxes = np.vstack([corners, corners + rng.uniform(8, 30, (2, count))])
    scores, groups, kept = rng.integers(20, size=count), rng.integers(pictures, size=count), []
    for n in sorted(range(count), key=lambda n: -scores[n]):
        rivals = [k for k in kept if groups[k] == groups[n]]
        if all(overlap(boxes[:, n], boxes[:, k], nested) <= most for k in rivals):
            kept.append(n)
    assert nms(boxes, scores, most, groups, nested).nonzero()[0].tolist() == sorted(kept)


def test_a_chain_of_thousands_keeps_every_second_box():
    left = np.arange(5000) * 4.0 + np.arange(5000) // 10 * 100
    boxes = np.array([left, 0 * left, left + 10, 0 * left + 10])
    assert nms(boxes, -left, 0.3).tolist() == [True, False] * 2500
