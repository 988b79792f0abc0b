"""Each frame's true number and time, across holes, bad packets and joined recordings.

A gap in the timestamps is no damage in itself, since a frame rate may vary. It counts as a hole
where something else is amiss: a packet that does not decode, or bytes that the demuxer skipped.
"""

import heapq
from typing import TYPE_CHECKING

from facepyramid.media.video.damage import Damage

if TYPE_CHECKING:
    import av

_FALLBACK_RATE = 25
_TOLERANCE = 0.5  # seconds
_DOUBTED_FRAMES = 40  # as many as reordering and the decoder's threads may hold back
_FRAMING_BYTES = 64  # the most that a container puts between two packets
_CHUNK_HEADER = 8  # bytes, in AVI
_STEADY_FRAMES = 10
# Formats that may begin anywhere, and from which a piece can go missing without a trace.
_BROADCAST = ("mpegts", "mpeg", "hls", "rtsp", "rtp", "flv", "mpjpeg")


class Timeline:
    """Show it every packet of the container, and then the frames of `stream`."""

    def __init__(
        self, container: "av.container.InputContainer", stream: "av.VideoStream", damage: Damage
    ) -> None:
        self._stream, self._damage = stream, damage
        self._format = container.format.name.split(",")[0]
        self._tick = float(stream.time_base or 0)
        self._interval = float(1 / (stream.guessed_rate or _FALLBACK_RATE))
        self._declared_end = self._declared_seconds(container)
        self._index, self._time, self._steady = -1, -self._interval, 0
        self._origin: float | None = None
        self._awaited: list[int] = []  # a heap of the stamps of packets that gave no frame yet
        self._last_stamp: int | None = None
        self._end, self._next_byte, self._shift = 0.0, 0, 0
        self._doubt = self._refused = self._restarts = 0

    def note(self, packet: "av.Packet") -> None:
        if packet.is_corrupt or self._skipped_bytes(packet):
            self._doubt = _DOUBTED_FRAMES
        if self._format == "avi" and packet.stream is self._stream:
            self._renumber(packet)
        if (shown := packet.dts if packet.pts is None else packet.pts) is not None:
            self._end = max(self._end, (shown + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream is not self._stream or shown is None:
            return
        stamp = shown if packet.dts is None else packet.dts
        if self._last_stamp is not None and (self._last_stamp - stamp) * self._tick > _TOLERANCE:
            self._restarts += 1
        self._last_stamp = stamp
        if self._format == "mov" and not packet.is_discard:
            heapq.heappush(self._awaited, shown)

    def refuse(self) -> None:
        """A packet could not be read or decoded."""
        if self._index >= 0 or self._format not in _BROADCAST:
            self._doubt, self._refused = _DOUBTED_FRAMES, self._refused + 1

    def place(self, frame: "av.VideoFrame") -> tuple[int, float] | None:
        """The frame's number and time; None for one that damage has held back past its time."""
        time, missing = self._time + self._interval, self._refused
        if frame.is_corrupt:
            self._doubt = _DOUBTED_FRAMES
        if frame.pts is not None:
            stamp = frame.pts * self._tick
            if self._origin is None:
                start = self._stream.start_time
                self._origin = start * self._tick if self._refused and start is not None else stamp
            elif self._restarts and stamp - self._origin < self._time - _TOLERANCE / 2:
                self._origin, self._restarts = stamp - time, self._restarts - 1
                self._doubt = 0  # Two recordings were joined.
            if stamp - self._origin > self._time:
                time = stamp - self._origin
            elif self._doubt:
                return None
            missing = self._missing(frame.pts, time - self._time)
        self._damage.add(self._time + self._interval, missing, frame.is_corrupt)
        self._index, self._time = self._index + 1 + missing, time
        self._doubt, self._refused = max(self._doubt - 1, 0), 0
        return self._index, time

    def finish(self, ending: str = "") -> None:
        """FFmpeg ends a truncated file as if it were whole, so its length is checked here."""
        lost = max(self._refused, len(self._awaited) if self._doubt else 0)
        self._damage.add(self._time + self._interval, lost)
        if self._end < self._declared_end - _TOLERANCE - 2 * self._interval:
            ending = "cut short"
        if ending:
            where = f"after {self._index + 1} frames ({max(self._time, 0):.1f} s)"
            self._damage.ending = f"{ending} {where}"

    def _missing(self, stamp: int, step: float) -> int:
        """How many frames were lost between the last one and this."""
        if self._format == "mov":  # It lists every frame, whatever their rate.
            passed = 0
            while self._awaited and self._awaited[0] <= stamp:
                passed += heapq.heappop(self._awaited) < stamp
            return passed if self._doubt else 0
        skipped = max(round(step / self._interval) - 1, 0)
        is_dropout = (
            self._format in _BROADCAST and self._steady >= _STEADY_FRAMES and step > _TOLERANCE
        )
        self._steady = 0 if skipped else self._steady + 1
        return skipped if self._doubt or is_dropout else 0

    def _skipped_bytes(self, packet: "av.Packet") -> bool:
        """These demuxers pass over damage to the next thing that they know, and say nothing."""
        if self._format not in ("matroska", "avi") or packet.pos is None:
            return False
        skipped = self._next_byte and packet.pos - self._next_byte > _FRAMING_BYTES
        extras = sum(each.data_size for each in packet.iter_sidedata())
        self._next_byte = max(self._next_byte, packet.pos) + packet.size + extras
        return bool(skipped)

    def _renumber(self, packet: "av.Packet") -> None:
        """AVI has no timestamps, so FFmpeg counts packets. After a hole, the index knows better."""
        if packet.dts is None or packet.pos is None:
            return
        if self._doubt:
            entries, counted = self._stream.index_entries, packet.dts + self._shift
            first = max(entries.search_timestamp(counted, any_frame=True), 0)
            later = (entries[n] for n in range(first, len(entries)))
            here = next((each for each in later if each.pos + _CHUNK_HEADER >= packet.pos), None)
            if here and here.pos + _CHUNK_HEADER == packet.pos and here.size == packet.size:
                self._shift = here.timestamp - packet.dts
        packet.dts += self._shift
        if packet.pts is not None:
            packet.pts += self._shift

    def _declared_seconds(self, container: "av.container.InputContainer") -> float:
        """0 for the formats whose length is only estimated."""
        if self._format in ("matroska", "hls") and container.duration:
            start = (container.start_time or 0) if self._format == "hls" else 0
            return (start + container.duration) / 1e6
        ticks = {"avi": self._stream.frames, "mov": self._stream.duration}.get(self._format)
        return (ticks or 0) * self._tick
