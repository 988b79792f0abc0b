"""Earlier formats of `model.json`, brought up to the present one."""

from typing import Any

from facepyramid.pose import BROW_TO_CHIN

# What formats 1 and 2 left to the code. Their poses are fitted to the landmarks, and their logits
# are not calibrated.
_DETECTION = {
    "least_reach": 10.0,
    "finest_face": 1.2,
    "scale_step": 3.0,
    "proposal_logit": -2.0,
    "proposal_iou": 0.6,
    "oval": BROW_TO_CHIN,
    "converged": 0.12,
    "hopeless_logit": -5.0,
    "calibration": (1.0, 0.0, -0.5),
    "doubtful_logits": (-2.5, 7.5),
    "max_overlap": 0.55,
    "min_confidence": 0.8,
    "sure_confidence": 0.98,
    "least_refined": 0.0,
}
_TRACKING = {"log_threshold": -0.5, "birth_logit": 1.0, "template_seconds": 4.0}

# The papers' methods read every frame, follow no template, and check appearance only across a cut.
PAPERS_DETECTION = {
    "least_reach": 10.0,
    "proposal_iou": 0.65,
    "oval": BROW_TO_CHIN,
    "max_overlap": 0.55,
    "min_confidence": 0.8,
}
PAPERS_TRACKING = {
    "diffusion": 1.6,
    "acceleration": 14.0,
    "same_person": (-1.0, 0.85),
    "leeway": 1000.0,
    "turning": 0.3,
    "memory": 0.07,
    "log_threshold": 0.0,
    "birth_logit": 0.0,
    "template_seconds": 0.0,
    "unchanged": 0.0,
    "eye_noise": 0.0,
    "max_overlap": 0.55,
}


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["format_version"] < 2:
        manifest = manifest | {"method": "default"}
    if manifest["format_version"] < 3:
        is_default = manifest["method"] == "default"
        manifest = manifest | {
            "detection": _DETECTION if is_default else PAPERS_DETECTION,
            "tracking": _TRACKING if is_default else PAPERS_TRACKING,
        }
    return manifest
