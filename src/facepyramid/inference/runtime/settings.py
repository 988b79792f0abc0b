"""The numbers that suit a model's weights, as `model.json` stores them.

Each belongs to a part, and follows that part when export mixes two models. The defaults are those
of a part that has just been trained. Lengths are in eye distances and times in seconds.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from facepyramid.pose import WHOLE_FACE, Oval


def _of(part: str, default: Any, above: float = -math.inf, below: float = math.inf) -> Any:
    return field(default=default, metadata={"part": part, "bounds": (above, below)})


@dataclass(frozen=True)
class Settings:
    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        """From JSON. It raises a ValueError that names a wrong setting."""
        known: dict[str, Any] = {each.name: each for each in fields(cls)}
        typed: dict[str, Any] = {}
        for name, value in values.items():
            if name not in known:
                raise ValueError(f"there is no setting {name}")
            default, (above, below) = known[name].default, known[name].metadata["bounds"]
            try:
                if isinstance(default, tuple):
                    numbers = [float(each) for each, _ in zip(value, default, strict=True)]
                    typed[name] = getattr(type(default), "_make", tuple)(numbers)
                else:
                    numbers = [typed.setdefault(name, type(default)(value))]
            except (ValueError, TypeError, OverflowError):
                numbers = [math.nan]
            if not all(above < number < below for number in numbers):
                raise ValueError(f"the setting {name} cannot be {value}")
        return cls(**typed)

    def taking(self, part: str, source: Self) -> Self:
        """With `source`'s settings for one part."""
        names = [each.name for each in fields(self) if each.metadata["part"] == part]
        return replace(self, **{name: getattr(source, name) for name in names})


@dataclass(frozen=True)
class DetectionSettings(Settings):
    # The default `min_eye_distance` is this share of the shorter side, and at least these pixels.
    reach_share: float = _of("proposer", 0.01, 0)
    least_reach: float = _of("proposer", 8.0, 0)
    # The smallest face that the proposer finds, over its finest stride. Raising it enlarges the
    # picture that the proposer sees.
    finest_face: float = _of("proposer", 1.0, 0)
    # Between passes. Raising it saves time until it leaves sizes that no pass covers.
    scale_step: float = _of("proposer", 4.0, 1)
    # Candidates under these logits are dropped. Raising them saves time and loses faint faces.
    proposal_logit: float = _of("proposer", -1.6)
    screen_logit: float = _of("screen", -1.0)
    # Both fall by this much for each logit by which `min_confidence` is under the model's own.
    gate_slope: float = _of("proposer", 0.25)
    # Candidates with a greater IoU would climb to one pose, so only the surer is read.
    proposal_iou: float = _of("proposer", 0.5, 0)
    screen_iou: float = _of("screen", 0.45, 0)
    # The screen's score, as `calibration`. A screen with the likelihood's heads settles the faces
    # that score this much by itself. Raising that takes longer, and trusts the screen less.
    screen_calibration: tuple[float, float, float] = _of("screen", (1.0, 0.0, 0.0))
    settled_logit: float = _of("screen", 3.5)

    # The outline of a face in the frame of the likelihood's pose.
    oval: Oval = _of("likelihood", WHOLE_FACE)  # noqa: RUF009
    # A candidate is read again, up to `max_readings` times in all, while its last step was longer
    # than `converged` and its score is above `hopeless_logit`.
    max_readings: int = _of("likelihood", 3, 0)
    converged: float = _of("likelihood", 0.12)
    hopeless_logit: float = _of("likelihood", -3.0)
    # The score is the logit a * face_logit + b * log_sigma + c.
    calibration: tuple[float, float, float] = _of("likelihood", (1.0, 0.0, 0.0))
    # A score between these is averaged with that of the mirror image. Equal ones turn that off.
    doubtful_logits: tuple[float, float] = _of("likelihood", (-2.5, 4.0))
    # NMS drops the less sure of two faces when they share more than this of the smaller box.
    max_overlap: float = _of("likelihood", 0.7, 0)
    # The default of the option.
    min_confidence: float = _of("likelihood", 0.45, 0, 1)
    # Faces of this confidence are listed by size, and the others after them.
    sure_confidence: float = _of("likelihood", 0.9, 0, 1)

    # The refiner skips faces with fewer pixels between the eyes.
    least_refined: float = _of("eyes", 14.0)
    # In a still picture, eyes that it moved further are read a second time.
    eyes_converged: float = _of("eyes", 0.04)
    # The error of the likelihood's eyes, against which the refiner's own is weighed.
    landmark_sigma: float = _of("eyes", 0.12, 0)


@dataclass(frozen=True)
class TrackingSettings(Settings):
    # The motion model (eq. 7): how far a face's position strays from its course in a second, how
    # much its velocity changes in one, and the same for its log scale and roll as a share of those.
    diffusion: float = _of("likelihood", 0.6, 0)
    acceleration: float = _of("likelihood", 4.0)
    turning: float = _of("likelihood", 0.2, 0)
    # How far each measurement moves a track's own noise towards its innovation. Raising it holds a
    # face that starts to jump, without widening the gate of those that do not.
    adaptation: float = _of("likelihood", 0.1, below=1)
    # The greatest surprise, in nats, at which a face may be a track's. Raising it holds on through
    # jumps, and lets ids pass between neighbours.
    gate: float = _of("likelihood", 2.0)
    # A track is hidden while it shares more than this of the smaller box with another. Raising it
    # lets the face in front drag it along.
    max_overlap: float = _of("likelihood", 0.5, 0)

    # The track score (step 5): the logit that a frame must pass to count for a track, ln th; the
    # time in which its evidence fades to 1/e; and what a new track needs over `min_confidence`.
    log_threshold: float = _of("likelihood", -1.0)
    memory: float = _of("likelihood", 0.06, 0)
    birth_logit: float = _of("likelihood", 1.5)

    # The correlation that a face needs with its track's earlier appearance. It falls from the
    # second to the first, by `leeway` times what the track's recent rate of change accounts for.
    same_person: tuple[float, float] = _of("likelihood", (0.25, 0.85))
    leeway: float = _of("likelihood", 4.0)
    # The time in which the confidence of a face that only its template follows falls to 1/e.
    # 0 turns template matching off.
    template_seconds: float = _of("likelihood", 2.5)
    # A face whose appearance changed by less than this share of its contrast is not read again.
    unchanged: float = _of("likelihood", 0.08)
    # An eye that moves less is mostly noise, and is averaged. Other landmarks have twice as much.
    eye_noise: float = _of("eyes", 0.012)

    # The least and the most time in which each scale is searched once. Between them, the search
    # takes about `search_rate` of the proposer's pixels a second for each track.
    sweep_seconds: tuple[float, float] = _of("proposer", (0.333, 1.0), 0)
    search_rate: float = _of("proposer", 25_000.0, 0)
