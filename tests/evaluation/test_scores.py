from pathlib import Path

import numpy as np
import pytest

from facepyramid import Face
from facepyramid.data.formats.labels import UNLABELLED, LabelledPicture
from facepyramid.evaluation.clips import score_boxes, score_clip
from facepyramid.evaluation.localisation import rejection_curve
from facepyramid.evaluation.report import Report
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


def test_ids_count_each_that_held_the_box_once():
    found = [[Face(tuple(EYES[0]), 1.0, (0, 0, 9, 9), id)] for id in (4, 7, 4)]
    result = score_boxes(found, dict.fromkeys(range(3), (-5, -5, 20, 20)))
    assert (result.id_switches, result.ids) == (2, 2)


def test_nme_takes_the_labelled_landmarks_of_the_found_faces():
    labels = np.add([0, 10, 5 + 5j, 5 + 9j, UNLABELLED, UNLABELLED], [[0], [100]])
    face = Face((1, 10, 5 + 7j, 50j, 60j), 1.0, (0, 0, 9, 9))
    report = Report([(LabelledPicture(Path("a.jpg"), labels), [face])])
    assert report.normalised_mean_error() == pytest.approx((1 + 0 + 2) / 3 / 10)


def test_rejecting_the_least_sure_removes_misses_and_ties_do_not_flatter():
    errors, confidence = np.array([0.1, 0.9, 0.25, 0.05]), np.array([0.5, 0.1, 0.5, 0.9])
    misses, means = rejection_curve(errors, confidence)
    assert misses.tolist() == [2, 1, 1, 0]
    np.testing.assert_allclose(means, [0.325, 0.4 / 3, 0.15, 0.05])
