"""Writes TrackEval's scores for seeded clips, to which a test holds ours.

pip install --no-deps --target /tmp/trackeval trackeval tabulate
PYTHONPATH=/tmp/trackeval python tests/evaluation/trackeval_scores.py
"""

import json
import random
from pathlib import Path

import numpy as np

from facepyramid import Face
from facepyramid.data.formats.tracks import Tracks

FILE = Path(__file__).parents[1] / "fixtures" / "trackeval.json"
SEEDS, PEOPLE, IDS = 40, 4, 5


def clips(seed):
    draw = random.Random(seed).random  # Python promises that this sequence never changes.
    return [clip(draw), clip(draw)]


def clip(draw):
    """Overlapping people who come and go, under ids that are now and then shuffled."""
    found, truth, ids = [], [], list(range(IDS))
    boxes = np.array([(6 * n, 0, 12, 12) for n in range(IDS)], float)
    for _ in range(1 + int(11 * draw())):
        people, seen = ([n for n in range(count) if draw() < 0.6] for count in (PEOPLE, IDS))
        ids = sorted(ids, key=lambda _: draw()) if draw() < 0.2 else ids
        truth.append(Tracks.of({n: (boxes[n], True) for n in people}))
        moved = [tuple(value + 4 * draw() - 2 for value in boxes[n]) for n in seen]
        found.append([Face((), 1.0, box, ids[n]) for n, box in zip(seen, moved, strict=True)])
    return found, truth


def main():
    import trackeval

    overlaps = trackeval.datasets.MotChallenge2DBox._calculate_box_ious

    def sequence(found, truth):
        boxes = (np.reshape([face.box for face in own], (-1, 4)) for own in found)
        return {
            "gt_ids": [each.ids for each in truth],
            "tracker_ids": [np.array([face.id for face in own], int) for own in found],
            "similarity_scores": list(map(overlaps, (each.boxes for each in truth), boxes)),
            "num_gt_ids": PEOPLE,
            "num_tracker_ids": IDS,
            "num_gt_dets": sum(len(each.ids) for each in truth),
            "num_tracker_dets": sum(map(len, found)),
        }

    def combined(metric, seed):
        each = (metric.eval_sequence(sequence(*own)) for own in clips(seed))
        return metric.combine_sequences(dict(enumerate(each)))

    metrics = trackeval.metrics.HOTA(), trackeval.metrics.Identity({"PRINT_CONFIG": False})
    rows = []
    for seed in range(SEEDS):
        scores = combined(metrics[0], seed) | combined(metrics[1], seed)
        rows.append([round(np.mean(scores[name]), 9) for name in ("HOTA", "DetA", "AssA", "IDF1")])
    text = json.dumps({"trackeval": trackeval.__version__, "hota_deta_assa_idf1": rows})
    FILE.write_text(text.replace("], ", "],\n") + "\n")


if __name__ == "__main__":
    main()
