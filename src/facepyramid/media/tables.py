"""Results as text: a table for people, and JSON Lines for programs."""

import json
from collections.abc import Sequence
from typing import Any, Protocol, TextIO

from facepyramid.face import Face

RESULTS_VERSION = 1


class Results(Protocol):
    def write(self, about: dict[str, Any], faces: Sequence[Face]) -> None:
        """`about` is {"image": path} for a picture, and {"index": n, "time": s} for a frame."""


class JsonLines:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, about: dict[str, Any], faces: Sequence[Face]) -> None:
        record = {"format_version": RESULTS_VERSION, **about, "faces": [f.as_dict() for f in faces]}
        self._stream.write(json.dumps(record) + "\n")


class Table:
    """A row for each face, and one for each picture or frame without any."""

    _COLUMNS = f"{'confidence':>10}  {'right eye':>14}  {'left eye':>14}  {'roll':>6}  {'box':>19}"

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._started = stream, False

    def write(self, about: dict[str, Any], faces: Sequence[Face]) -> None:
        if "image" in about:
            header = f"{self._COLUMNS}  image"
            rows = [self._cells(face) for face in faces] or [f"{'no face':>10}"]
            rows = [f"{row:{len(self._COLUMNS)}}  {printable(about['image'])}" for row in rows]
        else:
            header = f"{'frame':>6} {'time':>8} {'id':>3}  {self._COLUMNS}"
            rows = [f"{face.id:3}  {self._cells(face)}" for face in faces] or [f"{'no face':>15}"]
            rows = [f"{about['index']:6} {about['time']:8.3f} {row}" for row in rows]
        if not self._started:
            rows.insert(0, header)
            self._started = True
        self._stream.write("\n".join(rows) + "\n")

    @staticmethod
    def _cells(face: Face) -> str:
        right, left = (f"{x:.1f}, {y:.1f}" for x, y in (face.right_eye, face.left_eye))
        box = "{:.0f}, {:.0f} {:.0f}x{:.0f}".format(*face.box)
        return f"{face.confidence:10.3f}  {right:>14}  {left:>14}  {face.roll:6.1f}  {box:>19}"


def printable(text: str) -> str:
    """With control characters escaped, so that a file's name cannot steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
