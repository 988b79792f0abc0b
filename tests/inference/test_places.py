from hypothesis import given
from hypothesis import strategies as st

from facepyramid.inference.places import Places
from facepyramid.pose import Pose

poses = st.builds(Pose.of, st.floats(4, 60), st.just(0), st.floats(0, 300), st.floats(0, 60))


@given(st.lists(poses, max_size=30))
def test_the_index_agrees_with_comparing_every_pair(candidates):
    places, taken = Places(), []
    for pose in candidates:
        free = all(abs(pose.centre - t.centre) >= max(pose.scale, t.scale) for t in taken)
        assert places.take(pose) == free
        taken += [pose] * free


def test_a_face_hides_eyes_on_its_chin_but_not_beside_its_cheek():
    face = Pose.of(50, 0.5, 200, 200)
    assert Places([face]).hides_eyes(face.moved((0.2, 0, 0, 1.4)))
    assert not Places([face]).hides_eyes(face.moved((-1, 0, 1.2, 0)))
