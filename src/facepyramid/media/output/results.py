"""Results as text: a table for people, and the formats that programs read."""

import csv
import json
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from facepyramid.face import Face
from facepyramid.pose import LANDMARKS

RESULTS_VERSION = 1

_OPENNESS = ("right_eye_openness", "left_eye_openness")


class Finding(NamedTuple):
    """What was found in one picture or frame."""

    about: dict[str, Any]  # {"image": path}, or {"index": n, "time": s}
    size: tuple[int, int]
    faces: Sequence[Face]
    picture: Path | None = None  # the file that shows it
    crops: Mapping[str, Sequence[Path | None]] = {}  # for each kind, each face's file

    def crops_of(self, number: int) -> dict[str, str | None]:
        return {kind: str(paths[number] or "") or None for kind, paths in self.crops.items()}


class Results(ABC):
    def __init__(self, stream: TextIO, path: Path | None = None) -> None:
        """`path` is the file's, if it is one."""
        self._stream, self._count = stream, 0

    def add(self, finding: Finding) -> None:
        self._write(finding)
        self._count += 1

    @abstractmethod
    def _write(self, finding: Finding) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Call it after the last finding."""


class JsonLines(Results):
    """JSON Lines"""

    def _write(self, finding: Finding) -> None:
        faces = [face.as_dict() | finding.crops_of(n) for n, face in enumerate(finding.faces)]
        record = {"format_version": RESULTS_VERSION, **finding.about, "faces": faces}
        self._stream.write(json.dumps(record) + "\n")


class Csv(Results):
    """CSV, with a row for each face"""

    _COLUMNS = (
        *("id", "confidence"),
        *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy"),
        *("box_x", "box_y", "box_w", "box_h", "roll"),
        *("yaw", "pitch", *_OPENNESS),
        *(f"{name}_visibility" for name in LANDMARKS),
        *("quality", "predicted"),
    )

    def _write(self, finding: Finding) -> None:
        table = csv.writer(self._stream)
        if not self._count:
            table.writerow([*finding.about, *self._COLUMNS, *finding.crops])
        about = list(map(_cell, finding.about.values()))
        for n, face in enumerate(map(Face.as_dict, finding.faces)):
            values = (
                *(face["id"], face["confidence"]),
                *(value for point in face["landmarks"] for value in point),
                *(*face["box"], face["roll"], face["yaw"], face["pitch"]),
                *(face["eye_openness"] or [None] * 2),
                *(face["visibility"] or [None] * len(LANDMARKS)),
                *(face["quality"], int(face["predicted"])),
            )
            table.writerow([*about, *values, *map(_cell, finding.crops_of(n).values())])
        if not finding.faces:
            table.writerow(about + [""] * (len(self._COLUMNS) + len(finding.crops)))


def _cell(value: object) -> object:
    """A spreadsheet would run some paths as formulas. With `./` they still name the same files."""
    is_formula = isinstance(value, str) and (value.lstrip()[:1] in "=+-@" or value[0].isspace())
    return f"./{value}" if is_formula else value


class Coco(Results):
    """COCO keypoints"""

    def __init__(self, stream: TextIO, path: Path | None = None) -> None:
        super().__init__(stream)
        self._folder = (self._pictures_folder(path) if path else Path()).resolve()
        self._annotations = 0
        # The second list waits on disk, so that memory does not grow with the frames.
        self._images = tempfile.SpooledTemporaryFile(2**20, "w+")  # noqa: SIM115
        info = {"description": "facepyramid's faces, model-labelled", "version": RESULTS_VERSION}
        category = {"id": 1, "name": "face", "keypoints": LANDMARKS, "skeleton": []}
        stream.write(
            json.dumps({"info": info, "categories": [category]})[:-1] + ', "annotations": ['
        )

    def _write(self, finding: Finding) -> None:
        (width, height), image_id = finding.size, self._count + 1
        name = self._relative(finding.picture)
        image = {"id": image_id, "file_name": name, "width": width, "height": height}
        if "index" in finding.about:
            image |= {"frame_id": finding.about["index"], "time": finding.about["time"]}
        self._images.write("," * bool(self._count) + "\n" + json.dumps(image))
        for n, face in enumerate(finding.faces):
            # COCO's (0, 0) is the top-left pixel's corner.
            points = (face.landmarks + 0.5).round(2).tolist()
            flagged = zip(points, (2 if seen else 1 for seen in visible(face)), strict=True)
            x, y, w, h = face.box
            annotation = {
                "id": self._annotations + 1,
                "image_id": image_id,
                "category_id": 1,
                "keypoints": [value for point, flag in flagged for value in (*point, flag)],
                "num_keypoints": len(points),
                "bbox": [round(value, 2) for value in (x + 0.5, y + 0.5, w, h)],
                "area": round(w * h, 2),
                "iscrowd": 0,
                "segmentation": [],
                "score": round(face.confidence, 4),
            } | {kind: self._relative(paths[n]) for kind, paths in finding.crops.items()}
            annotation["attributes"] = self._attributes(face)
            if face.id is not None:  # CVAT looks among the attributes, and trackers' tools here.
                annotation["track_id"] = face.id
            self._stream.write("," * bool(self._annotations) + "\n" + json.dumps(annotation))
            self._annotations += 1

    def finish(self) -> None:
        self._stream.write('\n], "images": [')
        with self._images as images:
            images.seek(0)
            shutil.copyfileobj(images, self._stream)
        self._stream.write("\n]}\n")

    @staticmethod
    def frames_folder(path: Path) -> Path:
        """Where a video's frames belong."""
        return Coco._pictures_folder(path) / f"{path.stem}_frames"

    @staticmethod
    def _pictures_folder(path: Path) -> Path:
        """What the names start from: the file's folder, or where COCO's own layout has it."""
        if (folder := path.absolute().parent).name != "annotations":
            return path.parent
        images = folder.with_name("images")
        subset = images / (path.stem.partition("keypoints_")[2] or "default")
        return subset if subset.is_dir() else images

    @staticmethod
    def _attributes(face: Face) -> dict[str, Any]:
        """Single values, which is all that CVAT takes."""
        known = face.as_dict()
        attributes = {
            name: known[name] for name in ("roll", "yaw", "pitch", "quality", "predicted")
        }
        attributes |= dict(zip(_OPENNESS, known["eye_openness"] or (), strict=False))
        attributes["track_id"] = face.id
        return {name: value for name, value in attributes.items() if value is not None}

    def _relative(self, path: Path | None) -> str | None:
        if path is None:
            return None
        path, folder = path.parent.resolve() / path.name, self._folder
        is_near = path.anchor == folder.anchor  # No path leads from one drive to another.
        return Path(os.path.relpath(path, folder) if is_near else path).as_posix()


class Mot(Results):
    """MOT Challenge text"""

    def _write(self, finding: Finding) -> None:
        for face in finding.faces:  # Frames, ids and pixels count from 1.
            x, y, w, h = face.box
            self._stream.write(
                f"{finding.about['index'] + 1},{(face.id or 0) + 1},"
                f"{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f},{face.confidence:.5f},-1,-1,-1\n"
            )


class Table(Results):
    """A row for each face, and one for each picture or frame without any."""

    _COLUMNS = f"{'confidence':>10}  {'right eye':>14}  {'left eye':>14}  {'roll':>6}  {'box':>19}"

    def _write(self, finding: Finding) -> None:
        about, faces = finding.about, finding.faces
        if "image" in about:
            header = f"{self._COLUMNS}  image"
            rows = [self._cells(face) for face in faces] or [f"{'no face':>10}"]
            rows = [f"{row:{len(self._COLUMNS)}}  {printable(about['image'])}" for row in rows]
        else:
            header = f"{'frame':>6} {'time':>8} {'id':>3}  {self._COLUMNS}"
            rows = [f"{face.id:3}  {self._cells(face)}" for face in faces] or [f"{'no face':>15}"]
            rows = [f"{about['index']:6} {about['time']:8.3f} {row}" for row in rows]
        if not self._count:
            rows.insert(0, header)
        self._stream.write("\n".join(rows) + "\n")

    @staticmethod
    def _cells(face: Face) -> str:
        right, left = (f"{x:.1f}, {y:.1f}" for x, y in (face.right_eye, face.left_eye))
        box = "{:.0f}, {:.0f} {:.0f}x{:.0f}".format(*face.box)
        return f"{face.confidence:10.3f}  {right:>14}  {left:>14}  {face.roll:6.1f}  {box:>19}"


def visible(face: Face) -> list[bool]:
    """For each landmark. Where the model cannot tell, all are."""
    return [True] * len(face.points) if face.visibility is None else list(face.visibility >= 0.5)


def printable(text: str) -> str:
    """With control characters escaped, so that a file's name cannot steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
