"""Read the `bin` files of Streams' FileSink: encoded tuples, back to back.

Nothing in them marks where a tuple starts, so whatever follows damage is dropped with it,
up to the next punctuation or the end of the input.
"""

from __future__ import annotations

from typing import Any, ClassVar

from ..checkpoints import restored_drop, saved_drop
from ..drops import HEAD_BYTES, Drop
from ..parser import Item, StreamParser
from .wire import WIRE_FAULTS, WireDamage, WireType, find_damage

_BIN_MARKERS = {1: "window_markers", 2: "final_markers"}
# An unfinished record is read again from its start. After this many tries on a long one,
# the next try waits for twice the bytes, which keeps the time linear.
_EAGER_TRIES = 16
_LONG_RECORD = 1024


class BinFileParser(StreamParser[Item]):
    WIRE: ClassVar[WireType]
    PUNCTUATED: ClassVar[bool] = False  # whether it has `writePunctuations`' bytes
    MAX_RECORD_BYTES: ClassVar[int] = 256 << 20
    _tries = 0

    def _consume(self, data: bytes, end: int, final: bool, out: list[Item]) -> int:
        at = 0
        if self._lost is None:
            records, starts, at, markers = self._read_records(data)
            if at:
                self._tries = 0
                self._counts[0] += len(records)
                self._sizes[0] += at - markers
                self._deliver(records, starts, data, out)
            if at < end:
                self._lost = self._diagnose(data, at, final)
        if self._lost is None:
            return at
        head = (self._lost.head + data[at : at + HEAD_BYTES])[:HEAD_BYTES]
        length = self._lost.length + end - at
        self._lost = self._lost._replace(head=head, length=length)
        self._dropped += end - at
        if final:
            self._drop(self._lost, counted=True)
        return end

    def _deliver(
        self, records: list[Any], starts: list[int], data: bytes, out: list[Item]
    ) -> None:
        """Put a chunk's records in `out`. `starts` has the offset of each in `data`."""
        out += records

    def _read_records(self, data: bytes) -> tuple[list[Any], list[int], int, int]:
        """The sound records, their offsets, the bytes used, and the markers among those."""
        records: list[Any] = []
        starts: list[int] = []
        unpack, prefix, limit = (
            self.WIRE.unpack,
            +self.PUNCTUATED,
            self.MAX_RECORD_BYTES,
        )
        at = markers = 0
        end = len(data)
        while at < end:
            if prefix and data[at]:
                if not (marker := _BIN_MARKERS.get(data[at])):
                    break
                self._notes[marker] = self._notes.get(marker, 0) + 1
                markers += 1
                at += 1
                continue
            try:
                record, stop = unpack(data, at + prefix)
            except WIRE_FAULTS:
                break
            if stop - at > limit:
                break
            records.append(record)
            starts.append(at)
            at = stop
        return records, starts, at, markers

    def _diagnose(self, data: bytes, at: int, final: bool) -> Drop | None:
        """Why no record starts at `at`, or None if more bytes may complete one."""
        offset, attribute, cause, needed = self._damage(data, at)
        reason = "bad-value"
        if needed - at > self.MAX_RECORD_BYTES:
            reason = "too-large"
            cause += f"; the limit for a record is {self.MAX_RECORD_BYTES}"
        elif needed and final:
            reason, cause = "truncated", f"the input is cut short: {cause}"
        elif needed:
            self._tries += 1
            self._wanted = needed - at
            if self._tries > _EAGER_TRIES and len(data) - at > _LONG_RECORD:
                self._wanted = max(self._wanted, 2 * (len(data) - at))
            return None
        if attribute:
            cause = f"attribute {attribute!r} at {self.offset + offset}: {cause}"
        return Drop(self.offset + at, 0, reason, b"", cause, field=attribute or None)

    def _damage(self, data: bytes, at: int) -> WireDamage:
        if self.PUNCTUATED and data[at]:
            cause = f"the byte {data[at]:02x} starts neither a tuple nor a marker"
            return WireDamage(at, "", cause, 0)
        try:
            stop = self.WIRE.unpack(data, at + self.PUNCTUATED)[1]
        except WIRE_FAULTS:
            return find_damage(self.WIRE, data, at + self.PUNCTUATED)
        return WireDamage(at, "", f"the record has {stop - at} bytes", stop)

    def _reset(self) -> None:
        self._lost = None
        self._tries = 0

    def _save(self) -> Any:
        return saved_drop(self._lost)

    def _load(self, state: Any) -> None:
        self._lost = restored_drop(state)
