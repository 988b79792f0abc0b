"""HOTA and IDF1 on crowd clips, beside YuNet with ByteTrack. It needs --pool for enough crowds."""

from collections import defaultdict

import numpy as np

from experiments.benchmarks import harness, peers
from experiments.benchmarks.crowd_clips import crowd_clips
from experiments.benchmarks.harness import OURS, Run, percent, race, row, table
from facepyramid.evaluation.tracking import TrackingScore, score_tracks

_CLIPS = 12


def crowds(arguments):
    contenders = {OURS: peers.ours(arguments.model, video=True)}
    if arguments.yunet:
        contenders["YuNet-n with ByteTrack"] = peers.yunet_with_bytetrack(arguments.yunet)
    wider, count = (arguments.pool or arguments.data) / "wider", -(-_CLIPS // arguments.every)
    scores, times = defaultdict(list), defaultdict(list)
    for clip in crowd_clips(wider, count, arguments.tuning):
        for name, run in race(contenders, clip.frames, rounds=1, seconds=clip.seconds).items():
            scores[name].append(score_tracks(run.faces, clip.truth))
            times[name].extend(run.times)
    runs = {name: Run([], np.array(own)) for name, own in times.items()}
    totals = {name: TrackingScore.total(own) for name, own in scores.items()}
    size = (
        f"{len(scores[OURS])} clips, {len(times[OURS]):,} frames, {totals[OURS].labelled:,} faces"
    )
    table(size, "HOTA", "DetA", "AssA", "IDF1", "ms a frame")
    for name, total in totals.items():
        shares = total.hota, total.detection.mean(), total.association.mean(), total.idf1
        row(name, *map(percent, shares), harness.timed(runs, name))


PARTS = {"crowds": crowds}

if __name__ == "__main__":
    parser = harness.argument_parser(__doc__, PARTS)
    parser.add_argument("--tuning", action="store_true", help="other crowds, to choose settings on")
    harness.run_parts(parser, PARTS)
