"""A detector's results on a labelled set: the scores, and its worst cases as pictures."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facepyramid.data.formats.labels import LANDMARKS, LabelledPicture
from facepyramid.evaluation.stills import Score, eyes_of, match, score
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
        found = ([face.points for face in faces] for _, faces in self.results)
        return score(found, (picture.faces for picture, _ in self.results))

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
        """Write the `PICTURES`. A sheet with nothing to show is left out, or removed."""
        curve, worst, false = (folder / name for name in PICTURES)
        _draw_curve(self.score(), curve)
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
        for picture, faces in self.results:
            points = [face.points for face in faces]
            pairs = match(eyes_of(points), picture.faces[:, :2])
            matched = {label: (error, np.array(points[n])) for n, label, error in pairs}
            for label, labelled in enumerate(picture.faces):
                error, found = matched.get(label, (np.inf, _NONE))
                yield error, picture, labelled, found
            for n in sorted(set(range(len(faces))) - {pair[0] for pair in pairs}):
                yield faces[n].confidence, picture, _NONE, np.array(points[n])


def _draw_curve(result: Score, path: Path) -> None:
    from matplotlib.figure import Figure

    figure, thresholds = Figure((5, 3.2), layout="constrained"), np.linspace(0, 0.3, 121)
    axes = figure.add_subplot(xlabel="d_eye", ylabel="faces within it (%)", ylim=(0, 101))
    axes.plot(thresholds, [100 * result.within(each) for each in thresholds])
    axes.grid(alpha=0.3)
    with written_whole(path) as partial:
        figure.savefig(partial, format="png", dpi=120)
