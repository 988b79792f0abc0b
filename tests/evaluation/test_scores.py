import numpy as np
import pytest

from facepyramid import Face
from facepyramid.evaluation.clips import score_clip
from facepyramid.evaluation.localisation import rejection_curve
from facepyramid.evaluation.stills import score

EYES = np.array([[0, 10 + 0j], [100, 110 + 0j]])


def test_a_label_is_matched_once_and_the_rest_are_false():
    found = [[(2, 10), (1, 10), (50, 60)], []]
    result = score(found, [EYES, EYES[:0]])
    assert result.errors.tolist() == [pytest.approx(0.1), np.inf]
    assert (result.found, result.within(0.05), result.false_faces) == (0.5, 0, 2)


def test_id_switches_count_across_frames_where_a_person_is_hidden():
    def seen(id):
        return [Face(tuple(EYES[0]), 1.0, (0, 0, 200, 200), id)]

    here, hidden = EYES[:1], EYES[:1] * np.nan
    result = score_clip([seen(0), [], seen(0), [], seen(1)], [here, hidden, here, hidden, here])
    assert (result.id_switches, result.frames.found) == (1, 1)


def test_rejecting_the_least_sure_removes_misses_and_ties_do_not_flatter():
    errors, confidence = np.array([0.1, 0.9, 0.25, 0.05]), np.array([0.5, 0.1, 0.5, 0.9])
    misses, means = rejection_curve(errors, confidence)
    assert misses.tolist() == [2, 1, 1, 0]
    np.testing.assert_allclose(means, [0.325, 0.4 / 3, 0.15, 0.05])
