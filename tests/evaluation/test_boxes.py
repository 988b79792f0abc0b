import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepyramid.evaluation.boxes import (
    Detections,
    Matches,
    average_precision,
    false_faces,
    iou,
    recall,
)

LABELS = np.array([[0, 0, 19, 19], [100, 0, 19, 19], [200, 0, 19, 19.0]])


def overlap_in_pixels(first, second):
    a, b = (
        {(x, y) for x in range(left, left + w + 1) for y in range(top, top + h + 1)}
        for left, top, w, h in (first, second)
    )
    return len(a & b) / len(a | b)


def protocol_step_by_step(pictures):
    """WIDER FACE's protocol as its tools spell it out: a detection and a threshold at a time."""
    everything = np.concatenate([found.scores for found, _, _ in pictures])
    low, span, judged = everything.min(), np.ptp(everything), []
    for found, labels, counted in pictures:
        taken = set()
        for n in np.argsort(-found.scores):
            overlaps = [overlap_in_pixels(found.boxes[n], label) for label in labels]
            label = int(np.argmax(overlaps)) if max(overlaps, default=0) >= 0.5 else None
            if label is None or counted[label]:
                judged.append(((found.scores[n] - low) / span, label not in {None, *taken}))
            taken.add(label)
    faces, curve = max(sum(counted.sum() for *_, counted in pictures), 1), []
    for step in range(1, 1001):
        kept = [right for score, right in judged if score >= 1 - step / 1000]
        curve.append((sum(kept) / max(len(kept), 1), sum(kept) / faces))
    area = reached = 0
    for n, (_, share) in enumerate(curve):
        if share > reached:
            area, reached = area + (share - reached) * max(curve[n:])[0], share
    return area


@given(st.integers(0, 10**6))
def test_average_precision_follows_the_protocol(seed):
    rng, pictures = np.random.default_rng(seed), []
    for found, labelled in [(6, 4), *rng.integers(0, 7, (3, 2))]:
        boxes = np.c_[rng.integers(0, 6, (12, 2)), rng.integers(5, 10, (12, 2))]
        detections = Detections(boxes[:found], rng.random(found))
        pictures.append((detections, boxes[6 : 6 + labelled], rng.random(labelled) < 0.7))
    matches = [Matches.of(found, labels) for found, labels, _ in pictures]
    result = average_precision(matches, [counted for *_, counted in pictures])
    assert result == pytest.approx(protocol_step_by_step(pictures))


def test_a_second_find_is_wrong_and_one_on_an_uncounted_face_is_not():
    found = Detections(LABELS[[0, 2, 0, 1]], np.array([0.9, 0.8, 0.7, 0.6]))
    counted = [np.array([True, True, False])]
    assert average_precision([Matches.of(found, LABELS)], counted) == pytest.approx(0.5 + 1 / 3)


def test_a_loose_box_finds_its_face_and_only_a_stray_one_is_false():
    boxes = np.array([[10, 0, 19, 19], [112, 0, 19, 19], [300, 0, 19, 19]])
    matches = [Matches.of(Detections(boxes, np.ones(3)), LABELS)]
    assert recall(matches, [np.ones(3, bool)]) == pytest.approx((1 / 3, 1 / 3))
    assert false_faces(matches) == 1


def test_finding_nothing_scores_nothing():
    matches, counted = [Matches.of(Detections.of([]), LABELS)], [np.ones(3, bool)]
    assert (average_precision(matches, counted), recall(matches, counted).found) == (0, 0)
    assert iou(np.zeros((1, 4)), np.zeros((1, 4))) == 0
