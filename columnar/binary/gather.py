"""Gather many plain columns in one pass, a block of rows at a time so that they stay in cache."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..kernels import (
    Vector,
    copy_padded,
    copy_sixteen,
    first_bytes,
    inlined,
    kernel,
    leading_zeros,
    load_byte,
    load_int32,
    load_word,
    prefetch,
    store_byte,
    store_int16,
    store_int32,
    store_word,
    swap_word,
)
from ..messages import BODY_SIZE_AT, NODES_AT, ROWS_AT, message_header
from .found import Chosen, Found
from .text import copy_bytes, copy_to_nul, decoded_array, high_bits, is_utf8

_BLOCK = 256
_SPARSE = 512  # bytes from row to row
_BINARY, _TEXT = pa.binary(), pa.string()
# The scratch space, where in it the rows' positions are, their count, the offset, where to write,
# and the position that stands for an absent value. What lies there need not be zeros.
_Block = tuple[Vector, int, int, int, int, int]
_Form = tuple[bool, int, int, int]  # big endian; shift left, shift right, mask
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
        self._places[self._places < 0] = 1 << 30  # which the kernel lowers to the hole
        self._columns = []
        self._row_size = self._text_size = 0
        steps = []
        for it in columns:
            self._columns.append((it, self._row_size, self._text_size))
            if isinstance(it, BitsAt):
                size = it.type.byte_width
                left = it.first if it.big else 64 - it.first - it.width
                mask = -1 if it.signed or it.width == 64 else (1 << it.width) - 1
                details = [size, it.big, left, 64 - it.width, mask]
            else:
                size = 4
                details = [0, it.size, it.pad, self._text_size, 0]
                self._text_size += it.size
            steps.append([used.index(it.place), it.offset, self._row_size, *details])
            self._row_size += size
        self._steps = np.array(steps, np.int64)
        self._scratch_size = 4 * _BLOCK * len(used)
        self._schema = schema
        self._padded = any(pad > 0 for pad in _TEXT_PADS) or None
        texts = sum(isinstance(it, TextAt) for it in columns)
        self._header = message_header(len(columns), 2 * len(columns) + texts)

    def gather(self, found: Found, starts: Vector) -> list[pa.Array]:
        rows = len(starts)
        room = _room_for(rows)
        fixed = pa.allocate_buffer(room * self._row_size)
        text = pa.allocate_buffer(room * self._text_size)
        views = np.frombuffer(fixed, np.uint8), np.frombuffer(text, np.uint8)
        used = self._fill(found, starts, room, *views)
        return self._arrays(found, rows, fixed, text, used)

    def batch(self, found: Found) -> pa.RecordBatch:
        rows, header = len(found.starts), self._header
        room, body_at = _room_for(rows), len(header)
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
        _gather_columns(
            found.data,
            starts,
            found.kinds,
            found.hole,
            self._places,
            self._steps,
            room,
            np.empty(self._scratch_size, np.uint8),
            fixed,
            text if _TEXT_PADS else None,
            self._padded,
            used,
        )
        return used

    def _is_all_utf8(
        self, fixed: Vector, text: Vector, rows: int, used: Vector
    ) -> bool:
        room = _room_for(rows)
        return all(
            is_utf8(
                fixed[room * at :][: 4 * rows + 4].view(np.int32),
                text[room * text_at :],
            )
            for (it, at, text_at), (_, high) in zip(self._columns, used.tolist())
            if high and isinstance(it, TextAt) and it.pad >= 0
        )

    def _arrays(
        self, found: Found, rows: int, fixed: pa.Buffer, text: pa.Buffer, used: Vector
    ) -> list[pa.Array]:
        room, texts = _room_for(rows), used.tolist()
        dense = _is_dense(text.size, sum(size for size, _ in texts))
        make, arrays = pa.Array.from_buffers, []
        for (it, at, text_at), (size, high) in zip(self._columns, texts):
            if isinstance(it, BitsAt):
                values = fixed.slice(room * at, rows * it.type.byte_width)
                arrays.append(make(it.type, rows, [None, values], 0))
                continue
            offsets = fixed.slice(room * at, 4 * rows + 4)
            if it.pad < 0 or (dense and not high and it.encoding == "utf-8"):
                buffers = [None, offsets, text.slice(room * text_at, size)]
                arrays.append(make(_BINARY if it.pad < 0 else _TEXT, rows, buffers, 0))
            else:
                values = np.frombuffer(text, np.uint8, room * it.size, room * text_at)
                offsets = np.frombuffer(offsets, np.int32)
                arrays.append(
                    decoded_array(
                        offsets, values, not high, it.encoding, it.field, found.escaped
                    )
                )
        return arrays


def _room_for(rows: int) -> int:
    """An odd number of cache lines for each byte of a row, so that columns do not collide."""
    return (rows + 95) // 64 * 64 | 64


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


@inlined
def _gather_numbers(
    data: Vector, block: _Block, out: Vector, size: int, form: _Form
) -> None:
    scratch, first, count, offset, to, hole = block
    big, left, right, mask = form
    for four in range((count + 3) >> 2):
        for i in range(4):
            row = 4 * four + i
            at = load_int32(scratch, first + 4 * row)
            word = load_word(data, at + offset) & -int(at != hole)
            value = (swap_word(word) if big else word) << left >> right & mask
            if size == 1:
                store_byte(out, to + row, value)
            elif size == 2:
                store_int16(out, to + 2 * row, value)
            elif size == 4:
                store_int32(out, to + 4 * row, value)
            else:
                store_word(out, to + 8 * row, value)


@inlined
def _gather_sized(
    data: Vector, block: _Block, out: Vector, size: int, form: _Form
) -> None:
    """Whole integers get loops of their own, in which the shifts fold away."""
    big, right = form[0], 64 - 8 * size
    if form[2] != right or form[1] != (0 if big else right):
        _gather_numbers(data, block, out, size, form)
    elif big and size > 1:
        _gather_numbers(data, block, out, size, (True, 0, right, -1))
    else:
        _gather_numbers(data, block, out, size, (False, 0, 0, -1))


@inlined
def _without_padding(data: Vector, at: int, length: int, pads: int) -> int:
    """Sixteen bytes at a time, with no branch on the length to mispredict."""
    while True:
        skipped = max(length - 16, 0)
        first = first_bytes(load_word(data, at + skipped) ^ pads, length - skipped)
        second = first_bytes(
            load_word(data, at + skipped + 8) ^ pads, length - skipped - 8
        )
        spare = leading_zeros(second) >> 3
        length = skipped + 16 - spare - ((leading_zeros(first) >> 3) & -(spare >> 3))
        if not skipped or length > skipped:
            return length


@inlined
def _gather_text(
    data: Vector,
    block: _Block,
    out: Vector,
    size: int,
    pad: int,
    text: Vector,
    base: int,
    end: int,
    padded: bool | None,
) -> int:
    """Append to the `end` bytes that `text` has from `base` on, and give the new end."""
    scratch, first, count, offset, to, hole = block
    store_int32(out, to, end)
    for row in range(count):
        at = load_int32(scratch, first + 4 * row) + offset
        if pad < 0:
            copy_bytes(data, at, size, text, base + end)
            length = size
        elif size == 1:
            byte = load_byte(data, at)
            store_byte(text, base + end, byte)
            length = (byte != 0) & (byte != pad)
        elif size <= 16:
            length = min(size, copy_sixteen(data, at, text, base + end))
        else:
            length = copy_to_nul(data, at, size, text, base + end)
        if padded is not None and pad > 0 and size > 1:
            length = _without_padding(data, at, length, pad * 0x0101010101010101)
        end += length & -int(at != hole + offset)
        store_int32(out, to + 4 * row + 4, end)
    return end


@inlined
def _gather_padded(
    data: Vector,
    block: _Block,
    out: Vector,
    size: int,
    pad: int,
    text: Vector,
    base: int,
    end: int,
) -> int:
    """The same for text of under 240 bytes, or -1 as soon as a value has a NUL."""
    scratch, first, count, offset, to, hole = block
    store_int32(out, to, end)
    for row in range(count):
        at = load_int32(scratch, first + 4 * row) + offset
        length = copy_padded(data, at, size, pad, text, base + end)
        if length > size:
            return -1
        end += length & -int(at != hole + offset)
        store_int32(out, to + 4 * row + 4, end)
    return end


@inlined
def _fetch_ahead(data: Vector, starts: Vector, count: int, steps: Vector) -> None:
    """The processor does not foresee rows that lie far apart. This asks for each line once."""
    for row in range(count):
        line = -1
        for index in range(len(steps)):
            if steps[index, 1] >> 5 != line:
                line = steps[index, 1] >> 5
                prefetch(data, starts[row] + steps[index, 1])


@kernel
def _gather_columns(
    data: Vector,
    starts: Vector,
    kinds: Vector,
    hole: int,
    places: Vector,
    steps: Vector,
    room: int,
    scratch: Vector,
    out: Vector,
    text: Vector | None,
    padded: bool | None,
    used: Vector,
) -> None:
    """`used` gets each text column's size, and whether it has bytes beyond ASCII.

    Numba does not compile the branches that a None rules out.
    """
    for number in range((len(starts) + _BLOCK - 1) // _BLOCK):
        row = number * _BLOCK
        count = min(_BLOCK, len(starts) - row)
        block_starts, block_kinds = starts[row:], kinds[row:]
        for i in range(count):
            store_int32(scratch, 4 * i, block_starts[i])
        is_sparse = block_starts[count - 1] - block_starts[0] > _SPARSE * count
        if is_sparse and len(steps) < 32:  # more would not fit the cache
            _fetch_ahead(data, block_starts, count, steps)
        for place in range(len(places)):
            first, shifts = 4 * _BLOCK * (place + 1), places[place]
            for i in range(count):
                shift = shifts[block_kinds[i]]
                store_int32(scratch, first + 4 * i, min(hole, block_starts[i] + shift))
        for place in range(len(places) + 1):  # numbers go four at a time
            for i in range(count, (count + 3) & -4):
                store_int32(scratch, 4 * (_BLOCK * place + i), hole)
        for index in range(len(steps)):
            step = steps[index]
            to = room * step[2] + (step[3] or 4) * row
            block = scratch, 4 * _BLOCK * step[0], count, step[1], to, hole
            form = step[4] != 0, step[5], step[6], step[7]
            if step[3] == 1:
                _gather_sized(data, block, out, 1, form)
            elif step[3] == 2:
                _gather_sized(data, block, out, 2, form)
            elif step[3] == 4:
                _gather_sized(data, block, out, 4, form)
            elif step[3] == 8:
                _gather_sized(data, block, out, 8, form)
            elif text is not None:
                size, pad, base, start = (
                    step[4],
                    step[5],
                    room * step[6],
                    used[index, 0],
                )
                if pad < 0:
                    end = _gather_text(
                        data, block, out, size, -1, text, base, start, padded
                    )
                elif size == 1:
                    end = _gather_text(
                        data, block, out, 1, pad, text, base, start, padded
                    )
                elif size <= 16 and not pad:
                    end = _gather_text(
                        data, block, out, max(size, 2), 0, text, base, start, padded
                    )
                else:
                    end = -1
                    if padded is not None and pad and size < 240:
                        end = _gather_padded(
                            data, block, out, size, pad, text, base, start
                        )
                    if end < 0:
                        end = _gather_text(
                            data, block, out, size, pad, text, base, start, padded
                        )
                used[index, 0] = end
                used[index, 1] |= high_bits(text, base + start, base + end)
