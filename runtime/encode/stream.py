"""Encode records that follow each other. The generated functions keep the state in `cells`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from .counting import with_counts
from .forms import Encodable, SequenceError, explain_failure

Encoded = TypeVar("Encoded")
# Takes data, start, end, whether that is the end of the input, and the cells. Gives the kind
# of the first structure that matches, or one of these:
Detector = Callable[[bytes, int, int, bool, Any], int]
NONE_MATCHES = -1
TOO_EARLY = -2

_RECORDS_A_CHUNK = 256


class _Doubt(NamedTuple):
    """A record so short that its detection reads the bytes after it."""

    detect: Detector
    kind: int
    data: bytes
    cells: list[Any]


class Seams:
    """What happens where records meet: fill, and conditions that read past a record's end."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self._offset = 0  # kept only where something is aligned
        self._skipped = -1  # the byte whose run the last record skips
        self._doubts: list[_Doubt] = []
        self.watching = False  # whether the next record's bytes matter

    def join(
        self, data: bytes, fill: int = -1, align: int = 0, short: _Doubt | None = None
    ) -> bytes:
        """The record with its fill. It changes nothing if it raises."""
        if data[0] == self._skipped:
            raise SequenceError(
                f"starts with the byte 0x{data[0]:02X}, which the record before it skips"
            )
        if align:
            data += bytes([fill]) * (-(self._offset + len(data)) % align)
        if short or self._doubts:
            self._doubts = list(self._undecided(data, short))
        self._offset += len(data)
        self._skipped = -1 if align else fill
        self.watching = self._skipped >= 0 or bool(self._doubts)
        return data

    def join_short(
        self,
        data: bytes,
        detect: Detector,
        kind: int,
        cells: list[Any],
        fill: int = -1,
        align: int = 0,
    ) -> bytes:
        return self.join(data, fill, align, _Doubt(detect, kind, b"", cells[:-1]))

    def _undecided(self, more: bytes, short: _Doubt | None) -> Iterator[_Doubt]:
        for detect, kind, data, cells in filter(None, (*self._doubts, short)):
            data += more
            if 0 <= (found := detect(data, 0, len(data), True, cells)) < kind:
                own, rival = self.names[kind], self.names[found]
                raise SequenceError(
                    f"would make a short `{own}` and what follows it read back as `{rival}`"
                )
            if detect(data, 0, len(data), False, cells) == TOO_EARLY:
                yield _Doubt(detect, kind, data, cells)


def still_announced(count: int, name: str) -> SequenceError:
    return SequenceError(f"comes before {count} more announced `{name}`")


class StreamEncoder(Generic[Encoded]):
    _KNOWN: ClassVar[dict[type, Encodable]]

    def __init__(self) -> None:
        self._packers = {cls: it.pack for cls, it in self._KNOWN.items()}
        self._cells = self._start()
        self._number = 0

    def _start(self) -> list[Any]:
        return []

    def _unfinished(self, cells: list[Any]) -> str:
        return ""

    @property
    def state(self) -> Sequence[Any]:
        """For tools: the cells, as a parser of the output so far would have them."""
        return self._cells

    @property
    def awaited(self) -> str:
        """What must still come, in words. Empty if the stream may end here."""
        return self._unfinished(self._cells)

    def __copy__(self) -> StreamEncoder[Encoded]:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _cells=list(map(copy, self._cells)))
        return twin

    def encode(self, record: Encoded) -> bytes:
        """The next record's bytes, with its fill. After an EncodeError nothing has changed."""
        try:
            data = self._packers[type(record)](record, self._cells)
        except Exception as cause:  # noqa: BLE001 - any value can be given
            raise explain_failure(
                self._KNOWN, record, cause, self._number + 1
            ) from None
        self._number += 1
        return data

    def chunks(self, records: Iterable[Encoded]) -> Iterator[bytes]:
        """Encode many records. It reads ahead, so it fills in announced counts too."""
        source = with_counts(self._KNOWN, records)
        while True:
            parts: list[bytes] = []
            try:
                self._encode_into(parts, islice(source, _RECORDS_A_CHUNK))
            except Exception:
                yield b"".join(parts)
                raise
            if not parts:
                return
            yield b"".join(parts)

    def _encode_into(self, parts: list[bytes], records: Iterable[Encoded]) -> None:
        packers, cells = self._packers, self._cells
        try:
            for record in records:
                try:
                    parts.append(packers[type(record)](record, cells))
                except Exception as cause:  # noqa: BLE001 - any value can be given
                    number = self._number + len(parts) + 1
                    raise explain_failure(self._KNOWN, record, cause, number) from None
        finally:
            self._number += len(parts)

    def finish(self) -> None:
        """Check that the stream may end here, and start another."""
        if self.awaited:
            raise SequenceError(f"the stream ends before {self.awaited}")
        self._cells, self._number = self._start(), 0
