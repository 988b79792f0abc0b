"""What `facepyramid evaluate` reports, for each kind of labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from facepyramid.data.formats.tracks import Tracks
from facepyramid.data.formats.wider import WiderPicture
from facepyramid.evaluation import boxes
from facepyramid.evaluation.boxes import Detections, Matches
from facepyramid.evaluation.clips import score_boxes
from facepyramid.evaluation.report import THRESHOLDS, Report
from facepyramid.face import Face
from facepyramid.media.images.sampling import Pixels

_SHARE = ".1%"
_Detector = Callable[[Pixels], list[Face]]


class Measure(NamedTuple):
    name: str
    value: float  # NaN where there is nothing to measure
    style: str = ""  # how a table shows it

    @property
    def key(self) -> str:
        """Its name in JSON."""
        return self.name.lower().replace(" <= ", " ").replace(" ", "_")


def of_set(report: Report, eager: _Detector) -> list[Measure]:
    """Those of the points, and those of the boxes in the pictures whose faces all have one.
    Average precision is that of the `eager` detector, whose threshold is low."""
    measures = [Measure("pictures", len(report.results)), *_of_points(report)]
    boxed = [each for each in report.results if not np.isnan(each[0].details["box"]).any()]
    if any(len(picture.faces) for picture, _ in boxed):
        found = Report(boxed).box_matches()
        candidates = Report.of(eager, (picture for picture, _ in boxed)).box_matches()
        counted = [np.ones(len(each.best), bool) for each in found]
        measures.append(Measure("AP", boxes.average_precision(candidates, counted), _SHARE))
        taken = {each.name for each in measures}
        measures += [each for each in _of_boxes(found, counted) if each.name not in taken]
    return measures


def _of_points(report: Report) -> list[Measure]:
    if not len((result := report.score()).errors):
        return []
    return [
        Measure("faces", len(result.errors)),
        *(Measure(f"d_eye <= {limit}", result.within(limit), _SHARE) for limit in THRESHOLDS),
        Measure("found", result.found, _SHARE),
        Measure("false faces", result.false_faces),
        Measure("NME", report.normalised_mean_error(), ".2%"),
    ]


def _of_boxes(found: Sequence[Matches], counted: Sequence[np.ndarray]) -> list[Measure]:
    share, median_iou = boxes.recall(found, counted)
    return [
        Measure("faces", int(sum(own.sum() for own in counted))),
        Measure("found", share, _SHARE),
        Measure("false faces", boxes.false_faces(found)),
        Measure("median IoU", median_iou, ".2f"),
    ]


def of_wider(pictures: Iterable[WiderPicture], usual: _Detector, eager: _Detector) -> list[Measure]:
    """Average precision is the `eager` detector's. The `usual` one should find the medium faces."""
    found, candidates = [], []
    levels: dict[str, list[np.ndarray]] = {}
    for picture in pictures:
        pixels = picture.pixels()
        found.append(Matches.of(Detections.of(usual(pixels)), picture.boxes))
        candidates.append(Matches.of(Detections.of(eager(pixels)), picture.boxes))
        for name, own in picture.levels.items():
            levels.setdefault(name, []).append(own)
    precisions = (
        Measure(f"AP {name}", boxes.average_precision(candidates, own), _SHARE)
        for name, own in levels.items()
    )
    counted = levels.get("medium") or levels["all"]
    return [Measure("pictures", len(found)), *precisions, *_of_boxes(found, counted)]


def of_clip(found: Sequence[Sequence[Face]], truth: Mapping[int, Tracks]) -> list[Measure]:
    """Where the labels follow one person, they also say in how many frames that face is held."""
    from facepyramid.evaluation.tracking import score_tracks  # here, because SciPy is slow to load

    measures = [Measure("labelled frames", len(truth))]
    if all(labels.ids.tolist() == [0] for labels in truth.values()):
        one = score_boxes(found, {n: labels.boxes[0] for n, labels in truth.items()})
        measures += [
            Measure("held", one.held, _SHARE),
            Measure("other faces", one.other_faces),
            Measure("id switches", one.id_switches),
        ]
    result = score_tracks((found[n] for n in truth), truth.values())
    return [*measures, Measure("HOTA", result.hota, _SHARE), Measure("IDF1", result.idf1, _SHARE)]
