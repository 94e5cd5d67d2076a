"""Text into Arrow batches, a block of lines at a time.

A fast reader takes the lines that it is sure of. The row parser gets the others, and its
records go in at their places, so both give the same values, drops and counts.

Of a column that is not chosen, a fast reader does only what can put a line in doubt.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...runtime.parser import Chunk
from ...runtime.text.framing import MANY_LINES, LineBlock
from ...runtime.text.lines import STRAY_CHARACTERS, LineParser, decode_lines, lines_with
from ..batches import Batch, chosen_schemas, full_chunks
from ..from_rows import batch_from_rows, batch_of

Flags = NDArray[np.bool_]
Positions = NDArray[Any]
Arrays = dict[str, pa.Array]  # by the column's name
_PIECE = 1 << 18
_ROW_BLOCK = 1 << 16  # bytes of which the row parser makes objects at one time


class Part(NamedTuple):
    """Rows of one table, and the line of each."""

    record: type
    lines: Positions
    columns: Arrays


class Target(NamedTuple):
    """A table with all its columns, and the names of those to build."""

    name: str
    schema: pa.Schema
    chosen: set[str]

    def needs(self, name: str, cell: Any, sieve: Sieve) -> bool:
        """Text is never bad. But an escape in it may give a byte that must be counted."""
        return name in self.chosen or cell.kind != "text" or sieve.has_escapes(cell)

    def sources(self, layout: Any, sieve: Sieve) -> list[tuple[int, Any]]:
        """The columns of a layout that are needed, with their cells."""
        return [
            (at, cell)
            for (at, cell), name in zip(layout.fields, self.schema.names)
            if isinstance(at, int) and self.needs(name, cell, sieve)
        ]


class Sieve:
    """Lines that each end in LF, and which of them are in doubt."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.codes = np.frombuffer(data, np.uint8)
        self.lacking: set[str] = set()  # texts that are known to be in no sure line
        self.count, self.is_ascii = self._survey()
        self.doubt: Flags = np.zeros(self.count, bool)
        self.lines: Positions = np.arange(self.count)  # that of each row that is read
        self.joined = 0  # sure lines that are part of the record before them

    def _survey(self) -> tuple[int, bool]:
        count, least = 0, 127
        for _, piece in self._pieces():
            count += int(np.count_nonzero(piece == 10))
            least = least if least < 0 else min(least, piece.view(np.int8).min())
        self.lacking = {"\0"} if least > 0 else set()
        return count, bool(least >= 0)

    def _pieces(self) -> Iterator[tuple[int, Positions]]:
        """Flags for a whole block would take fresh memory, which costs more than the work."""
        for at in range(0, len(self.codes), _PIECE):
            yield at, self.codes[at : at + _PIECE]

    def places_of(self, code: int) -> Positions:
        found = [np.flatnonzero(piece == code) + at for at, piece in self._pieces()]
        return np.concatenate(found)

    @cached_property
    def starts(self) -> Positions:
        """Of each line, and of the one after the last."""
        step = self.data.find(b"\n") + 1
        is_even = step * self.count == len(self.data)
        if is_even and (self.codes[step - 1 :: step] == 10).all():
            return np.arange(0, len(self.data) + 1, step)
        return np.concatenate(([0], self.places_of(10) + 1))

    def suspect_at(self, positions: Positions) -> None:
        if len(positions):
            self.doubt[np.searchsorted(self.starts, positions, "right") - 1] = True

    def suspect_lines(self, lines: Iterable[int]) -> None:
        self.doubt[np.fromiter(lines, np.int64)] = True

    def suspect_texts(self, texts: Iterable[str]) -> None:
        for text in set(texts) - self.lacking:
            self.lacking.add(text)
            needle = text.encode("utf-8", "surrogatepass")
            if needle == b" \n" and b" " in self.data:  # quicker than a search
                self.doubt |= self.codes[self.starts[1:] - 2] == 32
            else:
                self.suspect_lines(lines_with(self.data, needle, b"\n"))

    def has_escapes(self, cell: Any) -> bool:
        """Whether a sure line may have some that this cell resolves."""
        if getattr(cell, "unescape", None) and "\\" not in self.lacking:
            if b"\\" in self.data:
                return True
            self.lacking.add("\\")
        return False

    def suspect_undecoded(self) -> None:
        """The lines that are not UTF-8, and those with NULs or a BOM."""
        self.suspect_texts(STRAY_CHARACTERS[:1] if self.is_ascii else STRAY_CHARACTERS)
        if not self.is_ascii:
            ends = pa.py_buffer(np.array([0, len(self.data)], np.int64))
            buffers = [None, ends, pa.py_buffer(self.data)]
            try:
                pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
            except pa.ArrowInvalid:
                doubts: set[int] = set()
                decode_lines(self.data, doubts)
                self.suspect_lines(doubts)

    def count_in_lines(self, positions: Positions) -> Positions:
        return np.diff(np.searchsorted(positions, self.starts))

    def sure_lines(self) -> Any:
        """A buffer without the doubtful lines. It sets `lines`."""
        if not self.doubt.any():
            return pa.py_buffer(self.data)
        self.lines = np.flatnonzero(~self.doubt)
        buffers = [None, pa.py_buffer(self.starts), pa.py_buffer(self.data)]
        kept = pa.Array.from_buffers(pa.large_binary(), self.count, buffers)
        size = int(np.diff(self.starts)[self.lines].sum())
        return kept.take(self.lines).buffers()[2].slice(0, size)


class ArrowLines(LineParser[Batch]):
    """Goes before a format's parser, and makes it give (table name, batch) pairs."""

    CHUNK_SIZE = 1 << 22
    BLOCK_SIZE = 5 << 20
    SMALL_BLOCK: ClassVar[int] = 1 << 14  # the row parser is quicker below this
    SIEVE: ClassVar[type[Sieve]] = Sieve
    TABLES: ClassVar[dict[type, tuple[str, pa.Schema]]]
    # Rows keep more than these hold: a time's offset, a number's digits as they were written.
    INEXACT_TYPES: ClassVar = {
        it.id
        for it in (pa.timestamp("us"), pa.float32(), pa.decimal128(1), pa.decimal256(1))
    }

    def __init__(
        self,
        structure: str | None = None,
        threads: int = 1,
        order: bool = False,
        columns: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self._structure, self._chosen_names = structure, columns
        self.schemas = self._chosen_schemas()
        self._threads = threads
        self._order = order
        self._first_number = 0  # of the block's records in the input

    def _chosen_schemas(self) -> dict[str, pa.Schema]:
        whole = dict(self.TABLES.values())
        return chosen_schemas(whole, self._structure, self._chosen_names)

    def stream(self, chunks: Iterable[Chunk], **inputs: Any) -> Iterator[list[Batch]]:
        return super().stream(full_chunks(chunks, self.CHUNK_SIZE), **inputs)

    def _advance(self, chunk: Chunk, final: bool) -> list[Batch]:
        """Hold back the start of the last line, so that the block needs no copy of its own."""
        view = memoryview(chunk)
        if self._newline != b"\n" or view.nbytes < 4 * _ROW_BLOCK:
            return super()._advance(chunk, final)
        view = view.cast("B")
        if self._fresh and (self._buffer or view[0] >= 0xFE or not view[0]):
            return super()._advance(chunk, final)  # a BOM may bring another line end
        rest = bytes(view[-4096:]).rpartition(b"\n")[2]
        out = super()._advance(view[: len(view) - len(rest)], final)
        self._buffer += rest
        return out

    def _read_columns(self, sieve: Sieve, target: Target) -> Arrays | None:
        """A row for each of `sieve.lines`, or None to leave the block to the row parser."""
        return None

    def _target(self, record: type) -> Target:
        name, schema = self.TABLES[record]
        return Target(name, schema, set(getattr(self.schemas.get(name), "names", ())))

    def _emit(
        self, name: str, batch: pa.RecordBatch, out: list[Any], places: Any = None
    ) -> None:
        """`places` are those of the rows among the block's records, if they have gaps."""
        if self._chosen_names is not None:
            batch = batch.select(self.schemas[name].names)
        if self._order:
            numbers = np.arange(batch.num_rows) if places is None else np.array(places)
            numbers = (numbers + self._first_number).astype(np.uint64)
            batch = batch.append_column("_number", pa.array(numbers))
        out.append((name, batch))

    def _count_records(self, out: list[Batch]) -> int:
        return sum(self._counts) - self._sent

    def _layout_record(self) -> type:
        return getattr(self._layout, "record", None) or next(iter(self.TABLES))

    def _read_several(self, sieve: Sieve) -> list[Part] | None:
        """Where a record may have several lines."""
        sieve.suspect_lines(self._joined_lines(decode_lines(sieve.data, set())))
        return self._read_parts(sieve)

    def _read_parts(self, sieve: Sieve) -> list[Part] | None:
        record = self._layout_record()
        columns = self._read_columns(sieve, self._target(record))
        return None if columns is None else [Part(record, sieve.lines, columns)]

    def _read_block(self, block: LineBlock, out: list[Any]) -> None:
        self._first_number = self._number + self._count_records(out) + 1
        is_worthwhile = len(block.data) >= self.SMALL_BLOCK and not self._is_barren
        if self._layout and not self._refusal and is_worthwhile:
            sieve = self.SIEVE(block.data)
            sieve.suspect_undecoded()
            read = self._read_several if self.RECORD_START else self._read_parts
            parts = read(sieve)
            doubts = np.count_nonzero(sieve.doubt)
            if parts is not None and doubts < min(sieve.count, 2 * MANY_LINES):
                self._merge(block, sieve, parts, out)
                return
        if self.FRAMED and block.stop - block.start > 4 * _ROW_BLOCK:
            block.stop = self._block_end(block.start, _ROW_BLOCK)
            block.data = self._as_utf8(self._source[block.start : block.stop])
        records: list[Any] = []
        super()._read_block(block, records)
        if len(block.data) >= self.SMALL_BLOCK:
            self._reach = min(self._reach, 4 * _ROW_BLOCK)
        for record in dict.fromkeys(map(type, records)):
            name, schema, _ = self._target(record)
            if name in self.schemas:
                places = [at for at, it in enumerate(records) if type(it) is record]
                own = [records[at] for at in places]
                batch = batch_from_rows(own, schema, self._escaped, self._notes)
                self._emit(name, batch, out, places)

    def _merge(
        self, block: LineBlock, sieve: Sieve, parts: list[Part], out: list[Any]
    ) -> None:
        """Settle the doubtful lines, and emit the parts with those records in their places."""
        block.count = sieve.count
        doubts = np.flatnonzero(sieve.doubt).tolist()
        is_tagged = len(self.STRUCTURES) > 1
        starts = self._starts_in_source(block, sieve) if doubts or is_tagged else None
        if doubts:
            block.starts = memoryview(starts)  # type: ignore[arg-type]
        settled = self._settle(block, doubts)
        self._counts[0] -= sieve.joined
        for index, after, _ in settled:
            sieve.doubt[index:after] = True
        sieve.doubt[block.count :] = True
        found = [(index, records[0]) for index, _, records in settled if records]
        numbers = None
        if is_tagged and self._order:
            has_record = ~sieve.doubt
            has_record[[index for index, _ in found]] = True
            numbers = np.cumsum(has_record) - 1
        for record, lines, columns in parts:
            name, schema, chosen = self._target(record)
            count, names = len(lines), [it for it in schema.names if it in chosen]
            rows: Any = np.flatnonzero(~sieve.doubt[lines]) if doubts else slice(None)
            lines = lines[rows]
            if starts is not None and is_tagged:
                size = int((starts[lines + 1] - starts[lines]).sum())
                self._recount(self.STRUCTURES.index(name), len(lines), size)
            if name not in self.schemas:
                continue
            if own := [it for it in found if not is_tagged or type(it[1]) is record]:
                places, records = zip(*own)
                before = np.searchsorted(lines, places)
                rows = np.insert(rows, before, np.arange(len(own)) + count)
                lines = np.insert(lines, before, places)
                extra = batch_from_rows(records, schema, self._escaped, self._notes)
                columns = {
                    it: pa.concat_arrays([columns[it], extra[it]])
                    if count
                    else extra[it]
                    for it in names
                }
            if len(lines):
                batch = batch_of(
                    {it: columns[it] for it in names}, schema, count + len(own)
                )
                batch = batch.take(rows) if own or len(lines) < count else batch
                self._emit(
                    name, batch, out, None if numbers is None else numbers[lines]
                )

    def _starts_in_source(self, block: LineBlock, sieve: Sieve) -> Positions:
        """Of each line and of the next. The sieve's are those after decoding."""
        if len(self._newline) > 1:
            return np.array(self._line_starts(block))
        has_cr = self._source.find(b"\r", block.start, block.stop) >= 0
        if self._codec == "utf-8" and not has_cr:
            starts = sieve.starts + block.start
        else:
            codes = np.frombuffer(self._source, np.uint8)[block.start : block.stop]
            ends = np.flatnonzero(codes == self._newline[0]) + (block.start + 1)
            starts = np.concatenate(([block.start], ends, [0]))[: sieve.count + 1]
        starts[-1] = block.stop
        return starts
