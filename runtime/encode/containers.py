"""Encode containers, whose records follow them, and a trailer that ends the input.

A container is packed twice: when it comes, for its checks and actions, and when its body is whole.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from typing import Any, ClassVar, NamedTuple

from .counting import with_counts, with_value
from .forms import EncodeError, SequenceError, explain_failure, wrong_amount
from .stream import Encoded, Seams, StreamEncoder
from .values import Misfit


class Contents(NamedTuple):
    """How a container takes its body."""

    stream: str
    pack: Callable[[Any, list[Any] | None], bytes]  # of its values, with the body
    position: int  # of the body among them
    optional: bool = False
    announces: bool = False  # whether any of its records does
    # If the size is a field times a unit plus a number: the field's path, and those two.
    sized_by: tuple[tuple[int, ...], int, int] | None = None
    width: int = 0  # of a line
    # Of a payload's header, whose body goes on where it ends: the fill byte and `align`.
    header_fill: tuple[int, int] | None = None


class Place(NamedTuple):
    """Where the records of a class stand."""

    streams: tuple[str, ...] = ("",)
    contents: Contents | None = None
    is_last: bool = False  # it takes the rest of a body, or ends the input
    takes_fill: bool = False  # that of a short line changes none of its values


class _Level(NamedTuple):
    """The input itself, or an open container."""

    stream: str = ""
    container: Any = None
    number: int = 0
    cells: Any = None  # as they were before the container
    parts: Any = None  # its body so far: the last record's bytes, and the parts before
    last: str = ""  # the record after which no other can come
    takes_fill: bool = False  # the latest record does


class ContainerEncoder(StreamEncoder[Encoded]):
    _PLACES: ClassVar[dict[type, Place]]
    _ANNOUNCED: ClassVar[int] = -1  # the cell that counts such records
    _TRAILER: ClassVar[tuple[type, int] | None] = None  # its class and kind

    def __init__(self) -> None:
        super().__init__()
        self._levels: tuple[_Level, ...] = (_Level(),)

    @property
    def awaited(self) -> str:
        if not self._number:  # an empty input lacks nothing
            return ""
        if awaited := super().awaited:
            return awaited
        if len(self._levels) > 1:
            return f"`flush()`, which ends the open `{self._name(self._levels[1].container)}`"
        if self._TRAILER and not self._levels[0].last:
            return f"the trailer `{self._KNOWN[self._TRAILER[0]].name}`"
        return ""

    def encode(self, record: Encoded) -> bytes:
        """The bytes that this record completes. A container's come once it has ended."""
        before = self._levels, self._cells
        try:
            return self._add(record)
        except BaseException:
            self._levels, self._cells = before
            raise

    def flush(self, keep: int = 0) -> bytes:
        """End all open containers but the `keep` outermost, and give the bytes that are whole."""
        before, data = (self._levels, self._cells), b""
        try:
            while len(self._levels) > keep + 1:
                data = self._close()
        except BaseException:
            self._levels, self._cells = before
            raise
        return data

    def chunks(self, records: Iterable[Encoded]) -> Iterator[bytes]:
        """Encode many records, and end the last container."""
        yield from filter(None, map(self.encode, with_counts(self._KNOWN, records)))
        yield self.flush()

    def finish(self) -> None:
        super().finish()
        self._levels = (_Level(),)

    def _name(self, record: Any) -> str:
        return self._KNOWN[type(record)].name

    def _add(self, record: Any) -> bytes:
        place, data = self._PLACES.get(type(record), Place()), b""
        depths = [n for n, it in enumerate(self._levels) if it.stream in place.streams]
        if depths and depths[-1] < len(self._levels) - 1:
            data = self.flush(depths[-1])
        try:
            if not depths:
                raise SequenceError(
                    f"comes outside any container of `{place.streams[0]}`"
                )
            data += self._pack(record, place)
        except Exception as cause:  # noqa: BLE001 - any value can be given
            raise explain_failure(
                self._KNOWN, record, cause, self._number + 1
            ) from None
        self._number += 1
        return data

    def _pack(self, record: Any, place: Place) -> bytes:
        pack, before = self._packers[type(record)], self._cells
        if last := self._levels[-1].last:
            raise SequenceError(f"comes after `{last}`, which takes all that is left")
        if place.contents:
            self._cells = list(map(copy, before))
            head, parts = pack(record, self._cells), None
            if isinstance(seams := self._cells[-1], Seams):
                self._cells[-1] = seams = Seams(seams.names)
                if fill := place.contents.header_fill:
                    parts = seams.join(head, *fill)[len(head) :], None
            stream = place.contents.stream
            self._levels += (_Level(stream, record, self._number + 1, before, parts),)
            return b""
        cell = self._ANNOUNCED
        if self._TRAILER and type(record) is self._TRAILER[0] and not before[cell]:
            self._cells = [*before[:cell], 1, self._TRAILER[1], *before[cell + 2 :]]
        return self._append(pack(record, self._cells), record)

    def _append(self, data: bytes, record: Any) -> bytes:
        *outer, level = self._levels
        place = self._PLACES[type(record)]
        last = self._name(record) if place.is_last else ""
        parts = (data, level.parts) if outer else None
        self._levels = (*outer, _Level(*level[:4], parts, last, place.takes_fill))
        return b"" if outer else data

    def _close(self) -> bytes:
        level, self._levels = self._levels[-1], self._levels[:-1]
        cells, pieces, parts = list(map(copy, level.cells)), [], level.parts
        while parts:
            piece, parts = parts
            pieces.append(piece)
        try:
            data = self._with_body(level, b"".join(reversed(pieces)), cells)
        except Exception as cause:  # noqa: BLE001 - any value can be given
            raise explain_failure(
                self._KNOWN, level.container, cause, level.number
            ) from None
        is_seam = isinstance(cells[-1], Seams)
        self._cells = [*self._cells[:-1], cells[-1] if is_seam else self._cells[-1]]
        return self._append(data, level.container)

    def _with_body(self, level: _Level, body: bytes, cells: list[Any]) -> bytes:
        record = level.container
        contents = self._PLACES[type(record)].contents
        assert contents
        if contents.announces and (count := self._cells[self._ANNOUNCED]):
            raise SequenceError(f"ends before {count} more announced records")
        if width := contents.width:
            if len(body) > width or (len(body) < width and not level.takes_fill):
                raise wrong_amount("", len(body), "bytes of records", width, width)
            if body.endswith(b"\r"):  # one of them is read as a part of the line's end
                body += b"\r"
        if contents.sized_by:
            path, unit, adjust = contents.sized_by
            if body or not contents.optional:
                record = with_value(record, path, (len(body) - adjust) // unit)
        head, tail = record[: contents.position], record[contents.position :]
        try:
            return contents.pack((*head, body, *tail), cells)
        except Misfit as misfit:
            if body or not contents.optional:
                raise EncodeError(f"has a body that {misfit}") from None
        except EncodeError:
            if body or not contents.optional:
                raise
        return contents.pack((*head, None, *tail), cells)
