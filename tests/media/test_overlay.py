import numpy as np

from facepyramid import Face
from facepyramid.media.output.overlay import annotated
from facepyramid.pose import MEAN_FACE


def small(x, y):
    points = tuple(complex(x + 10, y + 10) + 8 * MEAN_FACE)
    return Face(points, 0.9, (x, y, 20, 20), quality=0.5)


def test_a_tag_is_shortened_before_it_hides_another_face():
    blank, face, neighbour = np.zeros((80, 160, 3), np.uint8), small(20, 40), small(75, 25)
    alone, both, other = (annotated(blank, own) for own in ([face], [neighbour, face], [neighbour]))
    assert alone[30:38, 75:80].any()
    np.testing.assert_array_equal(both[25:45, 75:95], other[25:45, 75:95])
    assert both[30:38, 20:40].any()
