"""Gather many plain columns in one pass."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...kernels import Vector, byte_table, kernel, load_word, store_word
from ...messages import BODY_SIZE_AT, NODES_AT, ROWS_AT, message_header
from ..found import Chosen, Found
from ..text import check_text_size, decoded_array, is_utf8
from .loops import BLOCK_ROWS, gather_columns

_NO_KINDS = np.zeros(0, np.uint16)
_WIDE_COLUMN = 1 << 14  # bytes in a row, on average
_BINARY, _TEXT = pa.binary(), pa.string()
# Those of the text in all of this module's tables, so that one compiled kernel serves them all.
_TEXT_PADS: set[int] = set()


class BitsAt(NamedTuple):
    """An integer, or a float by its bits. They lie within eight bytes."""

    type: pa.DataType
    offset: int
    first: int
    width: int
    signed: bool
    big: bool
    place: int = 0


class TextAt(NamedTuple):
    """Text that is cut at NUL and then loses the byte `pad` from its end; with `pad=-1`, a blob."""

    field: str
    offset: int
    size: int
    encoding: str = "utf-8"
    pad: int = 0
    place: int = 0


class Gatherer:
    """Each part comes with the table's columns that need it.

    One with a `place` above 0 lies where that table of `Found.place` puts it.
    """

    def __init__(
        self,
        parts: list[tuple[set[int], BitsAt | TextAt]],
        places: tuple[Vector, ...] = (),
    ) -> None:
        self._parts, self._places = parts, places
        _TEXT_PADS.update(it.pad for _, it in parts if isinstance(it, TextAt))
        self._pass_for = lru_cache(32)(self._plan)

    def _plan(self, chosen: Chosen) -> tuple[list[int], _Pass]:
        needed = {i: it for i, (users, it) in enumerate(self._parts) if users & chosen}
        return list(needed), _Pass(list(needed.values()), self._places)

    def gather(self, found: Found, starts: Vector, chosen: Chosen) -> list[pa.Array]:
        """None stands for each part that the chosen columns do not need."""
        indexes, one_pass = self._pass_for(chosen)
        arrays = [None] * len(self._parts)
        if indexes:
            for index, array in zip(indexes, one_pass.gather(found, starts)):
                arrays[index] = array
        return arrays

    def batch_maker(self, indexes: list[int], schema: pa.Schema) -> _Pass | None:
        """For columns that are each just one part, unless some need decoding."""
        parts = [self._parts[index][1] for index in indexes]
        if any(isinstance(it, TextAt) and it.encoding != "utf-8" for it in parts):
            return None
        return _Pass(parts, self._places, schema)


class _Pass:
    def __init__(
        self,
        columns: list[BitsAt | TextAt],
        places: tuple[Vector, ...],
        schema: pa.Schema | None = None,
    ) -> None:
        used = sorted({0, *(it.place for it in columns)})
        needed = [places[it - 1] for it in used[1:]]
        self._places = np.array(needed or np.zeros((0, 0)), np.int32)
        ends = (
            it.offset + (it.size if isinstance(it, TextAt) else 0) for it in columns
        )
        self._zeros = byte_table(bytes(max(ends) + 64 if needed else 0))
        self._columns = []
        self._row_size = self._text_size = 0
        sizes = [it.size if isinstance(it, TextAt) else 0 for it in columns]
        self._is_wide = sum(sizes) > _WIDE_COLUMN * len(columns)
        steps = []
        for it, text_size in zip(columns, map(self._with_slack, sizes)):
            self._columns.append((it, self._row_size, self._text_size, text_size))
            if isinstance(it, BitsAt):
                size = it.type.byte_width
                left = it.first if it.big else 64 - it.first - it.width
                mask = -1 if it.signed or it.width == 64 else (1 << it.width) - 1
                details = [size, it.big, left, 64 - it.width, mask]
            else:
                size = 4
                details = [0, it.size, it.pad, self._text_size, 0]
                self._text_size += text_size
            steps.append([used.index(it.place), it.offset, self._row_size, *details])
            self._row_size += self._with_slack(size)
        self._steps = np.array(steps, np.int64)
        self._scratch_size = 8 * BLOCK_ROWS * len(used)
        self._schema = schema
        self._padded = any(pad > 0 for pad in _TEXT_PADS) or None
        texts = sum(isinstance(it, TextAt) for it in columns)
        self._header = message_header(len(columns), 2 * len(columns) + texts)

    def _with_slack(self, size: int) -> int:
        """Loops write past their last value. Spare rows take that, unless rows are wide."""
        return (size + 320) & -64 if self._is_wide else size

    def _room_for(self, rows: int) -> int:
        """An odd number of cache lines for each byte of a row, so that columns do not collide."""
        return max(rows, 1) if self._is_wide else (rows + 95) // 64 * 64 | 64

    def gather(self, found: Found, starts: Vector) -> list[pa.Array]:
        rows = len(starts)
        room = self._room_for(rows)
        fixed = pa.allocate_buffer(room * self._row_size)
        text = pa.allocate_buffer(room * self._text_size)
        views = np.frombuffer(fixed, np.uint8), np.frombuffer(text, np.uint8)
        used = self._fill(found, starts, room, *views)
        return self._arrays(found, rows, fixed, text, used)

    def batch(self, found: Found) -> pa.RecordBatch:
        rows, header = len(found.starts), self._header
        room, body_at = self._room_for(rows), len(header)
        text_at = body_at + room * self._row_size
        buffer = pa.allocate_buffer(text_at + room * self._text_size)
        whole = np.frombuffer(buffer, np.uint8)
        text = whole[text_at:]
        used = self._fill(found, found.starts, room, whole[body_at:text_at], text)
        size, high = _describe(whole, header, self._steps, used, rows, room, text_at)
        if high and not self._is_all_utf8(whole[body_at:], text, rows, used):
            arrays = self._arrays(found, rows, buffer[body_at:], buffer[text_at:], used)
            return pa.RecordBatch.from_arrays(arrays, schema=self._schema)
        batch = pa.ipc.read_record_batch(buffer, self._schema)
        if _is_dense(len(whole), text_at + size):
            return batch
        return pa.ipc.read_record_batch(batch.serialize(), self._schema)

    def _fill(
        self, found: Found, starts: Vector, room: int, fixed: Vector, text: Vector
    ) -> Vector:
        used = np.zeros((len(self._steps), 2), np.int64)
        if not len(starts):  # text has a first offset even then, which no loop writes
            fixed[:] = 0
        gather_columns(
            found.data,
            starts,
            found.kinds if len(self._places) else _NO_KINDS,
            self._zeros,
            self._places,
            self._steps,
            room,
            np.empty(self._scratch_size, np.uint8),
            fixed,
            text if _TEXT_PADS else None,
            self._padded,
            used,
        )
        if len(text) >> 30:
            check_text_size(used[:, 0].max())
        return used

    def _is_all_utf8(
        self, fixed: Vector, text: Vector, rows: int, used: Vector
    ) -> bool:
        room = self._room_for(rows)
        return all(
            is_utf8(
                fixed[room * at :][: 4 * rows + 4].view(np.int32),
                text[room * text_at :],
            )
            for (it, at, text_at, _), (_, high) in zip(self._columns, used.tolist())
            if high and isinstance(it, TextAt) and it.pad >= 0
        )

    def _arrays(
        self, found: Found, rows: int, fixed: pa.Buffer, text: pa.Buffer, used: Vector
    ) -> list[pa.Array]:
        room, texts = self._room_for(rows), used.tolist()
        dense = _is_dense(text.size, sum(size for size, _ in texts))
        make, arrays = pa.Array.from_buffers, []
        for (it, at, text_at, width), (size, high) in zip(self._columns, texts):
            if isinstance(it, BitsAt):
                values = fixed.slice(room * at, rows * it.type.byte_width)
                arrays.append(make(it.type, rows, [None, values], 0))
                continue
            offsets = fixed.slice(room * at, 4 * rows + 4)
            if it.pad < 0 or (dense and not high and it.encoding == "utf-8"):
                buffers = [None, offsets, text.slice(room * text_at, size)]
                arrays.append(make(_BINARY if it.pad < 0 else _TEXT, rows, buffers, 0))
            else:
                values = np.frombuffer(text, np.uint8, room * width, room * text_at)
                offsets = np.frombuffer(offsets, np.int32)
                arrays.append(
                    decoded_array(
                        offsets, values, not high, it.encoding, it.field, found.escaped
                    )
                )
        return arrays


def _is_dense(room: int, used: int) -> bool:
    """Where most of the room is spare, a batch gets copies and does not hold on to it."""
    return room < 1 << 14 or room < 3 * used


@kernel
def _describe(
    message: Vector,
    header: Vector,
    steps: Vector,
    used: Vector,
    rows: int,
    room: int,
    text_at: int,
) -> tuple[int, int]:
    """Write the header. Gives the size of all text, and whether any is beyond ASCII."""
    for at in range(0, len(header), 8):
        store_word(message, at, load_word(header, at))
    store_word(message, BODY_SIZE_AT, len(message) - len(header))
    store_word(message, ROWS_AT, rows)
    at, size, high = NODES_AT + 16 * len(steps) + 8, 0, 0
    for index in range(len(steps)):
        step = steps[index]
        store_word(message, NODES_AT + 16 * index, rows)
        store_word(message, at + 16, room * step[2])  # after an empty buffer for nulls
        store_word(message, at + 24, rows * step[3] if step[3] else 4 * rows + 4)
        at += 32
        if not step[3]:
            store_word(message, at, text_at - len(header) + room * step[6])
            store_word(message, at + 8, used[index, 0])
            at, size, high = at + 16, size + used[index, 0], high | used[index, 1]
    return size, high
