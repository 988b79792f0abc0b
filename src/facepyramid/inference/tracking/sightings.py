"""Every face of every frame, in a temporary database, so that memory does not grow with them."""

import marshal
import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from facepyramid.inference.detection.detections import Detection
from facepyramid.inference.tracking.tracks import Track

_SCHEMA = """
CREATE TABLE frames (frame INTEGER PRIMARY KEY, number, time, width, height, cut);
CREATE TABLE tracks (track INTEGER PRIMARY KEY, total REAL);
CREATE TABLE faces (frame INTEGER, track INTEGER, face BLOB, predicted, forward,
                    PRIMARY KEY (frame, track)) WITHOUT ROWID;
-- The faces from the forward pass that their track did not have in the frame before.
CREATE VIEW arrivals AS SELECT * FROM faces WHERE forward AND NOT EXISTS
    (SELECT 1 FROM faces AS old WHERE old.frame = faces.frame - 1 AND old.track = faces.track);
"""


class Sighting(NamedTuple):
    track: int
    face: Detection
    predicted: bool


class FrameRecord(NamedTuple):
    number: int  # in the file; it skips frames that were lost
    time: float
    size: tuple[int, int]
    cut: bool


class Sightings:
    """A `frame` is a place among those that were added, from 0."""

    def __init__(self) -> None:
        # With no name, SQLite spills to a file that it has unlinked already.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._run, self.close = self._database.execute, self._database.close

    def add_frame(self, frame: int, record: FrameRecord) -> None:
        row = frame, record.number, record.time, *record.size, record.cut
        self._run("INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?)", row)

    def add(self, frame: int, track: Track, forward: bool) -> None:
        values: Any = tuple(track.face or ())
        row = frame, track.id, marshal.dumps(values), track.predicted, forward
        self._run("INSERT INTO faces VALUES (?, ?, ?, ?, ?)", row)
        if forward:
            self._run("REPLACE INTO tracks VALUES (?, ?)", (track.id, track.total))

    def keep_tracks(self, least_total: float) -> None:
        """Remove, from their first frame on, the tracks whose evidence adds up to less."""
        false = "SELECT track FROM tracks WHERE total < ?"
        self._run(f"DELETE FROM faces WHERE track IN ({false})", (least_total,))

    def frames(self, first: int = 0) -> Iterator[FrameRecord]:
        query = "SELECT * FROM frames WHERE frame >= ? ORDER BY frame"
        for _, number, time, width, height, cut in self._run(query, (first,)):
            yield FrameRecord(number, time, (width, height), bool(cut))

    def in_frame(self, frame: int) -> list[Sighting]:
        return self._select("faces", frame)

    def arrivals(self, frame: int) -> list[Sighting]:
        return self._select("arrivals", frame)

    def last_arrival(self, until: int) -> int:
        """0 if there is none: nothing lies before that frame either."""
        query = "SELECT frame FROM arrivals WHERE frame <= ? ORDER BY frame DESC LIMIT 1"
        return next((frame for (frame,) in self._run(query, (until,))), 0)

    def _select(self, table: str, frame: int) -> list[Sighting]:
        query = f"SELECT track, face, predicted FROM {table} WHERE frame = ? ORDER BY track"
        return [
            Sighting(track, Detection(*marshal.loads(face)), bool(predicted))
            for track, face, predicted in self._run(query, (frame,))
        ]
