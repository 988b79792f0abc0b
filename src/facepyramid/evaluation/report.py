"""A detector's results on a labelled set: the scores, and its worst cases as pictures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from facepyramid.data.formats.labels import LANDMARKS, LabelledPicture
from facepyramid.evaluation.boxes import FOUND_IOU, Detections, Matches, centred_in, iou
from facepyramid.evaluation.stills import Score, eyes_of, has_eyes, match, score
from facepyramid.face import Face
from facepyramid.media.files import written_whole
from facepyramid.media.images.pictures import write_picture
from facepyramid.media.images.sampling import Pixels
from facepyramid.media.output.contact_sheet import Cell, contact_sheet
from facepyramid.pose import Points

THRESHOLDS = (0.025, 0.05, 0.1, 0.25)
PICTURES = ("curve.png", "worst.png", "false.png")
_SHOWN = 32
_NONE = np.empty(0, complex)

# How bad it is, where, and the labelled and the found points.
_Case = tuple[float, LabelledPicture, Points, Points]


@dataclass(frozen=True)
class Report:
    results: list[tuple[LabelledPicture, list[Face]]]

    @classmethod
    def of(
        cls, detector: Callable[[Pixels], list[Face]], pictures: Iterable[LabelledPicture]
    ) -> "Report":
        return cls([(each, detector(each.pixels())) for each in pictures])

    def score(self) -> Score:
        judged = [_for_eyes(*result) for result in self.results]
        found = ([face.points for face in faces] for _, faces in judged)
        return score(found, (labels for labels, _ in judged))

    def box_matches(self) -> list[Matches]:
        """For pictures whose faces all have boxes. Only their sure labels are matched."""
        matches = []
        for picture, faces in self.results:
            found, boxes, sure = Detections.of(faces), picture.details["box"], _sure(picture)
            on_labels = iou(found.boxes, boxes[sure]).max(1, initial=0) >= FOUND_IOU
            kept = on_labels | ~centred_in(found.boxes, boxes[~sure])
            matches.append(Matches.of(Detections(*(each[kept] for each in found)), boxes[sure]))
        return matches

    def normalised_mean_error(self) -> float:
        """NME: a found face's mean error at its labelled landmarks, over its labelled eye
        distance; the mean over those faces."""
        errors = [
            np.nanmean(abs(found - labelled[LANDMARKS])) / abs(labelled[1] - labelled[0])
            for _, _, labelled, found in self._cases()
            if len(labelled) and len(found)
        ]
        return float(np.mean(errors)) if errors else np.nan

    def draw(self, folder: Path) -> None:
        """Write the `PICTURES`. One with nothing to show is left out, or removed."""
        curve, worst, false = (folder / name for name in PICTURES)
        if len((result := self.score()).errors):
            _draw_curve(result, curve)
        else:
            curve.unlink(missing_ok=True)
        cases = list(self._cases())
        for path, is_labelled in ((worst, True), (false, False)):
            own = [case for case in cases if bool(len(case[2])) == is_labelled]
            cells = (
                Cell(
                    picture.pixels(),
                    f"{badness:.2f}".replace("inf", "missed") + f"  {picture.path.name}",
                    *points,
                )
                for badness, picture, *points in sorted(own, key=lambda case: -case[0])[:_SHOWN]
            )
            if own:
                write_picture(path, contact_sheet(cells))
            else:
                path.unlink(missing_ok=True)

    def _cases(self) -> Iterator[_Case]:
        """Each labelled face with its d_eye, and each false one with its confidence."""
        for picture, reported in self.results:
            labels, faces = _for_eyes(picture, reported)
            points = [face.points for face in faces]
            pairs = match(eyes_of(points), labels[:, :2])
            matched = {label: (error, np.array(points[n])) for n, label, error in pairs}
            for label, labelled in enumerate(labels):
                error, found = matched.get(label, (np.inf, _NONE))
                yield error, picture, labelled, found
            for n in sorted(set(range(len(faces))) - {pair[0] for pair in pairs}):
                yield faces[n].confidence, picture, _NONE, np.array(points[n])


def _sure(picture: LabelledPicture) -> np.ndarray:
    """For each label, whether it is a face that must be found."""
    return (picture.details["ignore"] == 0) & (picture.details["confidence"] >= 0.5)


def _for_eyes(picture: LabelledPicture, faces: list[Face]) -> tuple[Points, list[Face]]:
    """The sure labels that have eyes, and the faces but for those that lie on another label."""
    scored, eyes = _sure(picture) & has_eyes(picture.faces), eyes_of([f.points for f in faces])
    kept = ~centred_in(Detections.of(faces).boxes, picture.details["box"][~scored])
    kept[[n for n, *_ in match(eyes, picture.faces[~scored, :2])]] = False
    kept[[n for n, *_ in match(eyes, picture.faces[scored, :2])]] = True
    return picture.faces[scored], list(compress(faces, kept))


def _draw_curve(result: Score, path: Path) -> None:
    from matplotlib.figure import Figure

    figure, thresholds = Figure((5, 3.2), layout="constrained"), np.linspace(0, 0.3, 121)
    axes = figure.add_subplot(xlabel="d_eye", ylabel="faces within it (%)", ylim=(0, 101))
    axes.plot(thresholds, [100 * result.within(each) for each in thresholds])
    axes.grid(alpha=0.3)
    with written_whole(path) as partial:
        figure.savefig(partial, format="png", dpi=120)
