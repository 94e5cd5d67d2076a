"""The parser of a binary companion: a kernel finds the records, and then columns are gathered.

Damage is dealt with by the row module's own code, so both give the same drops.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from io import BufferedReader
from typing import Any, ClassVar, cast

import numpy as np
import pyarrow as pa

from ...runtime.binary.parser import StructureParser
from ...runtime.binary.rules import FULL, Stop
from ...runtime.compression import COMPRESSIONS, read_pieces
from ...runtime.parser import Chunk
from ..batches import Batch, full_chunks
from ..crew import Crew, Job
from ..from_rows import count_escaped
from ..kernels import Vector
from ..rooms import Room, joined, read_rooms
from .found import Found
from .gather.tables import Projection, TableBuilder
from .state import (
    PART_TYPE,
    KernelState,
    Scanned,
    StateShape,
    address_of_kernel,
    compiled,
)

_LARGEST_PIECE = 32 << 20
_ROWS_OF_FEW_COLUMNS = 8192
_Built = tuple[list[Batch], dict[str, int]]


class ArrowParser(StructureParser[Batch]):
    """Like the row module's parser, but it gives (table name, record batch) pairs."""

    __slots__ = (
        *("_bytes", "_choice", "_defer", "_found", "_owns_state", "_room", "_state"),
        *("_threads", "_view", "schemas"),
    )
    _TABLES: ClassVar[dict[str, TableBuilder]]
    _SHAPE: ClassVar[StateShape]
    _KERNELS: ClassVar[tuple[Callable[..., Scanned], ...]]
    _PARTS: ClassVar[tuple[Callable[..., Scanned], ...]] = ()
    _level = 0  # in containers, the stream that is being parsed
    _view: bytes
    _state: KernelState
    crew: Crew | None = None  # one that is lent, or its own while `stream` runs

    def __init__(
        self,
        *,
        structure: str | None = None,
        columns: Sequence[str] | None = None,
        threads: int = 1,
        order: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._choice = (
            structure,
            columns if isinstance(columns, str | None) else tuple(columns),
            order,
        )
        self.schemas = dict(self._projected(*self._choice).schemas)
        # A batch of few columns needs many rows to be worth its fixed cost.
        widths = (len(it.schema) for it in self._TABLES.values())
        if columns and 8 * len(columns) < max(widths):
            wanted = min(
                self._SHAPE.smallest * _ROWS_OF_FEW_COLUMNS, _LARGEST_PIECE // 2
            )
            self.CHUNK_SIZE = max(self.CHUNK_SIZE, wanted)  # type: ignore[misc]
        self._threads = threads
        self._owns_state = False  # then its vectors can serve again
        self._room: Room | None = None  # where the latest piece was read to
        self._defer: Callable[[Found], None] | None = None

    @classmethod
    @lru_cache(32)
    def _projected(
        cls, structure: str | None, columns: Sequence[str] | None, order: bool
    ) -> Projection:
        return Projection(cls._TABLES, structure, columns, order)

    def feed(self, chunk: Chunk, **inputs: Any) -> list[Batch]:
        view = chunk if isinstance(chunk, bytes) else memoryview(chunk).cast("B")
        # Positions are 32 bits wide, also those among the copies that actions make.
        copies = max(self._SHAPE.most_submits, self._SHAPE.most_stores)
        most = _LARGEST_PIECE // (1 + copies // 8)
        if len(view) <= most:
            return super().feed(view, **inputs)
        # To the metrics it is still one chunk.
        self._set_inputs(inputs)
        view, batches = memoryview(view), []
        while len(view) > most:
            batches += self._advance(view[:most], False)
            self._received += most
            view = view[most:]
        self._wanted = 0  # or a record that spans pieces might come late
        return batches + super().feed(view)

    def stream(self, chunks: Iterable[Chunk], **inputs: Any) -> Iterator[list[Batch]]:
        chunks = full_chunks(chunks, self.CHUNK_SIZE)
        if self._threads <= 1:
            yield from super().stream(chunks, **inputs)
            return
        pending: deque[Job[_Built]] = deque()
        self._set_inputs(inputs)
        lent = self.crew
        crew = self.crew = lent or Crew(self._threads)
        self._defer = lambda found: pending.append(crew.start(self._build, found))
        try:
            yield from map(self._collect, self._built(chunks, crew, pending))
        finally:
            self._defer, self.crew = None, lent
            if not lent:
                crew.dismiss()
        yield self.finish()

    def _built(
        self, chunks: Iterator[Chunk], crew: Crew, pending: deque[Job[_Built]]
    ) -> Iterator[_Built]:
        """An exception of the source or a callback comes after the chunks before it."""
        while True:
            earlier = len(pending)
            try:
                if (chunk := next(chunks, None)) is None:
                    break
                self.feed(chunk)
            except Exception:
                yield from (crew.result(pending.popleft()) for _ in range(earlier))
                raise
            yield from crew.due(pending, self._threads)
        yield from crew.due(pending, 0)

    @classmethod
    def bulk_size(cls) -> int:
        """Of chunks for a long read. Threads wait for each other between chunks."""
        if cls._SHAPE.most_stores:  # a long variable may be in each record
            return cls.CHUNK_SIZE
        return max(cls.CHUNK_SIZE, min(cls._SHAPE.smallest << 18, 8 << 20))

    def split(self, file: Any, size: int, suffix: str) -> Iterator[Chunk]:
        """A reader takes this in place of `read_pieces`."""
        is_plain = type(file) is BufferedReader and suffix not in COMPRESSIONS
        if is_plain and file.seekable():
            return self._pieces_in_place(file, size)
        return read_pieces(file, size, suffix)

    def _pieces_in_place(self, file: BufferedReader, size: int) -> Iterator[Chunk]:
        for room in read_rooms(file, size, len(self._PADDING), self.crew):
            self._room = room
            yield room.whole[room.start : room.stop].toreadonly()

    def _joined(self, chunk: Chunk) -> bytes:
        """A chunk that is a view of larger bytes may have the buffer before it, and need no copy."""
        room, self._room = self._room, None
        if len(chunk) < 1 << 16:
            return super()._joined(chunk)
        if room and isinstance(chunk, memoryview) and chunk.obj is room.whole.obj:
            is_whole = len(chunk) == room.stop - room.start
            if is_whole and len(self._buffer) <= room.start:
                return cast(bytes, room.around(self._buffer, self._PADDING))
        whole = chunk.obj if isinstance(chunk, memoryview) else None
        if isinstance(whole, bytes) and not self._SHAPE.has_holes:
            at = _address_of(chunk) - _address_of(whole)
            start, end = at - len(self._buffer), at + len(chunk) + len(self._PADDING)
            if (
                start >= 0
                and end <= len(whole)
                and whole.startswith(self._buffer, start)
            ):
                return cast(bytes, memoryview(whole)[start:end])
        return cast(bytes, joined(self._buffer, chunk, self._PADDING))

    @property
    def _data(self) -> bytes:
        """For the code that deals with damage, which needs real bytes."""
        self._view = bytes(self._view)
        return self._view

    @_data.setter
    def _data(self, data: bytes) -> None:
        self._view = data

    def _consume(self, data: bytes, end: int, final: bool, out: list[Batch]) -> int:
        shape = self._SHAPE
        if not self._owns_state or end > self._state.size:
            self._state = KernelState(shape, len(self.STRUCTURES), end + end // 16)
            self._owns_state = True
        self._bytes, self._found, state = self._for_kernels(data, end), 0, self._state
        state.clear()
        used = super()._consume(data, end, final, out)
        state.add_tallies(self._counts, self._sizes)
        if self._found:
            found = Found(
                self._bytes,
                end,
                state.starts[: self._found],
                state.kinds[: self._found],
                state.taped(),
                shape.levels,
                state.heap,
                (self.offset, self._number, dict(self._inputs)),
            )
            if self._defer:
                self._defer(found)
                self._owns_state = False  # another thread reads it
            else:
                out += self._collect(self._build(found))
        return used

    def _run(self, data: bytes, pos: int, stop: int, excused: int) -> Stop:
        end, final = self._end, self._final
        state, latest, scan = self._state, -1, compiled(self._KERNELS[self._level])
        if cells := self._cells:
            state.load(cells, len(self._bytes) - pos)
        while True:
            (reason, pos, last, kind, size, fault, rest), self._found = scan(
                self._bytes,
                pos,
                stop,
                end,
                final,
                excused,
                self.offset,
                self._found,
                state.vectors,
            )
            latest = last if last >= 0 else latest
            if reason != FULL:
                break
            if fault:  # the number of a part that the scan lacks
                address = address_of_kernel(self._PARTS[fault - 1], PART_TYPE)
                state.cells[len(self._SHAPE.cells) + fault - 1] = address
            else:
                self._make_room(size)
        if cells:
            state.save(cells)
        return tuple.__new__(Stop, (reason, pos, latest, kind, size, fault, rest))

    def _bytes_at(self, start: int, end: int) -> bytes:
        return bytes(self._view[start:end])

    def _for_kernels(self, data: bytes, end: int) -> Vector:
        return np.frombuffer(data, np.uint8)

    def _make_room(self, size: int) -> None:
        """`size` is that of the stop, which is 0 where the tape is full."""
        self._state.grow_tape()

    def _count_records(self, out: list[Batch]) -> int:
        return self._found

    def _build(self, found: Found) -> _Built:
        return self._projected(*self._choice).batches(found), found.escaped

    def _collect(self, built: _Built) -> list[Batch]:
        batches, escaped = built
        for field, count in escaped.items():
            count_escaped(self._escaped, field, count)
        return batches


def _address_of(data: Chunk) -> int:
    address: int = pa.py_buffer(data).address
    return address
