"""What `facepyramid evaluate` reports, for each kind of labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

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


def of_points(report: Report) -> list[Measure]:
    result = report.score()
    return [
        Measure("pictures", len(report.results)),
        Measure("faces", len(result.errors)),
        *(Measure(f"d_eye <= {limit}", result.within(limit), _SHARE) for limit in THRESHOLDS),
        Measure("found", result.found, _SHARE),
        Measure("false faces", result.false_faces),
        Measure("NME", report.normalised_mean_error(), ".2%"),
    ]


def of_wider(pictures: Iterable[WiderPicture], usual: _Detector, eager: _Detector) -> list[Measure]:
    """Average precision is that of the `eager` detector, whose threshold is low. The faces that
    the `usual` one should find are the medium ones."""
    found, candidates = [], []
    levels: dict[str, list] = {}
    for picture in pictures:
        pixels = picture.pixels()
        found.append(Matches.of(Detections.of(usual(pixels)), picture.boxes))
        candidates.append(Matches.of(Detections.of(eager(pixels)), picture.boxes))
        for name, own in picture.levels.items():
            levels.setdefault(name, []).append(own)
    counted = levels.get("medium") or levels["all"]
    share, median_iou = boxes.recall(found, counted)
    return [
        Measure("pictures", len(found)),
        *(
            Measure(f"AP {name}", boxes.average_precision(candidates, own), _SHARE)
            for name, own in levels.items()
        ),
        Measure("faces", int(sum(own.sum() for own in counted))),
        Measure("found", share, _SHARE),
        Measure("median IoU", median_iou, ".2f"),
        Measure("false faces", boxes.false_faces(found)),
    ]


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
