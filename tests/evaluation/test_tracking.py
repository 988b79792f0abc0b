import json
import runpy
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepyramid import Face, InputError
from facepyramid.data.formats.tracks import Tracks, read_tracks
from facepyramid.evaluation.tracking import TrackingScore, score_tracks

HERE, THERE = (0, 0, 10, 10), (50, 0, 10, 10)


def faces(ids, boxes):
    return [Face((), 1.0, tuple(box), int(id)) for id, box in zip(ids, boxes, strict=True)]


def test_hota_and_idf1_equal_trackevals():
    """Against what it gave, since its package brings a second OpenCV."""
    script = runpy.run_path(str(Path(__file__).with_name("trackeval_scores.py")))
    expected = json.loads(script["FILE"].read_text())["hota_deta_assa_idf1"]
    assert len(expected) == script["SEEDS"]
    for seed, theirs in enumerate(expected):
        ours = TrackingScore.total(score_tracks(*clip) for clip in script["clips"](seed))
        scores = ours.hota, ours.detection.mean(), ours.association.mean(), ours.idf1
        assert scores == pytest.approx(theirs), seed


def test_a_track_that_breaks_in_the_middle_halves_the_association():
    truth = [Tracks.of({0: (HERE, True)})] * 4
    result = score_tracks([faces([id], [HERE]) for id in (0, 0, 1, 1)], truth)
    assert (result.hota, result.idf1) == pytest.approx((0.5**0.5, 0.5))
    assert score_tracks([[]] * 4, truth).hota == 0


def test_a_face_that_does_not_count_may_be_reported_or_not():
    truth = [Tracks.of({0: (HERE, True), 1: (THERE, False)})] * 2
    result = score_tracks([faces([0, 1], [HERE, THERE]), faces([0], [HERE])], truth)
    assert (result.hota, result.idf1) == (1, 1)


@given(
    st.dictionaries(
        st.tuples(st.integers(0, 5), st.integers(0, 3)),
        st.tuples(*[st.integers(0, 4000).map(lambda n: n / 4)] * 4),
        min_size=1,
    ),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from([",", ", ", ";", "\t", " "]),
)
def test_a_table_and_mot_text_read_alike(tmp_path_factory, boxes, end, gap):
    table, mot = ["Frame;ID;X;Y;W;H"], []
    for (frame, id), (x, y, w, h) in boxes.items():
        table.append(f"{frame};person {id};{x};{y};{w};{h}".replace(".", ","))
        mot.append(gap.join(map(str, (frame + 1, id + 1, x + 1, y + 1, w, h, 1, -1, -1, -1))))
    path, order = tmp_path_factory.getbasetemp() / "tracks", list({id: 0 for _, id in boxes})
    for lines in (table, mot):
        path.write_bytes(end.join(lines).encode("utf-8-sig"))
        read = {
            (frame, order[number]): tuple(box)
            for frame, own in read_tracks(path).items()
            for number, box in zip(own.ids, own.boxes, strict=True)
        }
        assert read == boxes


def test_mot_text_labels_its_empty_frames_and_marks_what_does_not_count(tmp_path):
    (path := tmp_path / "gt.txt").write_text("1,1,1,1,9,9\n3,1,1,1,9,9,0,1,1.0\n")
    assert [each.counted.tolist() for each in read_tracks(path).values()] == [[True], [], [False]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0,1,5,5,9,9,1", "line 1: frames count from 1"),
        ("1,1,5,5,9,9,1\n2,1,5,5", "line 2: expected a frame, an id"),
        ("frame,id,x,y,w,h\n0,a,5,5,9,9\n0,a,1,1,9,9", "line 3: id a is in that frame already"),
        ("1,1,,5,9,9,1,-1,-1,-1", "line 1: expected a frame, an id"),
        ("0,5,5,9,9", "a table starts with the header"),
        ("frame,id,x,y,w\n0,a,5,5,9", "no column h"),
    ],
)
def test_a_fault_in_the_tracks_is_named(tmp_path, text, cause):
    (path := tmp_path / "tracks.txt").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_tracks(path)
