"""Find faces and eyes in pictures, and follow them through video."""

import os

# ONNX Runtime reads this as it is imported. Without it, it reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from facepyramid.anonymising.files import blur
from facepyramid.errors import InputError
from facepyramid.face import Face
from facepyramid.inference.detector import Detector, detect
from facepyramid.inference.options import Options
from facepyramid.inference.tracker import Frame, Tracker, track

__all__ = [
    "Detector",
    "Face",
    "Frame",
    "InputError",
    "Options",
    "Tracker",
    "blur",
    "detect",
    "track",
]
