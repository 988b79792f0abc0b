"""Every face of every frame, in a temporary database, so that memory does not grow with them."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from facepyramid.pose import Pose

_SCHEMA = """
CREATE TABLE frames (frame INTEGER PRIMARY KEY, time REAL, width INTEGER, height INTEGER);
CREATE TABLE faces (frame INTEGER, track INTEGER, evidence REAL, geometry BLOB, score REAL,
                    PRIMARY KEY (frame, track)) WITHOUT ROWID;
-- The faces from the forward pass that their track did not have in the frame before.
CREATE VIEW appearances AS SELECT * FROM faces WHERE score NOT NULL AND NOT EXISTS
    (SELECT 1 FROM faces AS old WHERE old.frame = faces.frame - 1 AND old.track = faces.track);
"""


class Sighting(NamedTuple):
    track: int
    evidence: float
    pose: Pose
    points: tuple[complex, ...]


class Sightings:
    def __init__(self) -> None:
        # With no name, SQLite spills to a file that it has unlinked already.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._run, self.close = self._database.execute, self._database.close

    def add_frame(self, frame: int, time: float, size: tuple[int, int]) -> None:
        self._run("INSERT INTO frames VALUES (?, ?, ?, ?)", (frame, time, *size))

    def add(self, frame: int, face: Sighting, score: float | None = None) -> None:
        geometry = np.array([*face.pose, *face.points], complex).tobytes()
        row = frame, face.track, face.evidence, geometry, score
        self._run("INSERT INTO faces VALUES (?, ?, ?, ?, ?)", row)

    def keep_tracks(self, least_score: float) -> None:
        """Remove, from their first frame on, the tracks whose scores add up to less."""
        false = "SELECT track FROM faces GROUP BY track HAVING sum(score) < ?"
        self._run(f"DELETE FROM faces WHERE track IN ({false})", (least_score,))

    def frames(self) -> Iterator[tuple[int, float, tuple[int, int]]]:
        for frame, time, width, height in self._run("SELECT * FROM frames ORDER BY frame"):
            yield frame, time, (width, height)

    def size(self, frame: int) -> tuple[int, int]:
        return self._run("SELECT width, height FROM frames WHERE frame = ?", (frame,)).fetchone()

    def in_frame(self, frame: int) -> list[Sighting]:
        """Surest first."""
        return self._select("faces", frame)

    def appearances(self, frame: int) -> list[Sighting]:
        return self._select("appearances", frame)

    def last_appearance(self, until: int) -> int:
        """0 if there is none: nothing lies before that frame either."""
        query = "SELECT frame FROM appearances WHERE frame <= ? ORDER BY frame DESC LIMIT 1"
        return next((frame for (frame,) in self._run(query, (until,))), 0)

    def _select(self, table: str, frame: int) -> list[Sighting]:
        query = f"SELECT track, evidence, geometry FROM {table} WHERE frame = ? ORDER BY 2 DESC"
        sightings = []
        for track, evidence, geometry in self._run(query, (frame,)):
            centre, axis, *points = np.frombuffer(geometry, complex).tolist()
            sightings.append(Sighting(track, evidence, Pose(centre, axis), tuple(points)))
        return sightings
