"""The kernel that gathers plain columns, a block of rows at a time so that they stay in cache."""

from __future__ import annotations

from ...kernels import (
    Vector,
    copy_padded,
    copy_sixteen,
    first_bytes,
    greater,
    inlined,
    kernel,
    leading_zeros,
    lesser,
    load_byte,
    load_word,
    prefetch,
    spanning,
    store_byte,
    store_int32,
    store_word,
    swap_word,
)
from ..text import copy_bytes, copy_to_nul, high_bits

BLOCK_ROWS = 256
_SPARSE = 512  # bytes from row to row
_SPARSE_ROWS = 16  # in a block then, so that their pages stay in the TLB
# The scratch space, where in it the rows' positions are, their count, the offset, where to write.
_Block = tuple[Vector, int, int, int, int]
_Form = tuple[bool, int, int, int]  # big endian; shift left, shift right, mask


@inlined
def _number(data: Vector, block: _Block, row: int, form: _Form) -> int:
    word = load_word(data, load_word(block[0], block[1] + 8 * row) + block[3])
    big, left, right, mask = form
    return (swap_word(word) if big else word) << left >> right & mask


@inlined
def _gather_numbers(
    data: Vector, block: _Block, out: Vector, size: int, form: _Form
) -> None:
    """Four at a time, all loaded before any is stored, so that loads and stores can be paired."""
    for four in range((block[2] + 3) >> 2):
        row = 4 * four
        a, b = _number(data, block, row, form), _number(data, block, row + 1, form)
        c, d = _number(data, block, row + 2, form), _number(data, block, row + 3, form)
        to = block[4] + size * row
        if size == 1:
            store_int32(out, to, a & 255 | (b & 255) << 8 | (c & 255) << 16 | d << 24)
        elif size == 2:
            store_int32(out, to, a & 0xFFFF | b << 16)
            store_int32(out, to + 4, c & 0xFFFF | d << 16)
        elif size == 4:
            store_word(out, to, a & 0xFFFFFFFF | b << 32)
            store_word(out, to + 8, c & 0xFFFFFFFF | d << 32)
        else:
            store_word(out, to, a)
            store_word(out, to + 8, b)
            store_word(out, to + 16, c)
            store_word(out, to + 24, d)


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
        skipped = greater(length - 16, 0)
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
    scratch, first, count, offset, to = block
    store_int32(out, to, end)
    for row in range(count):
        at = load_word(scratch, first + 8 * row) + offset
        if pad < 0:
            copy_bytes(data, at, size, text, base + end)
            length = size
        elif size == 1:
            byte = load_byte(data, at)
            store_byte(text, base + end, byte)
            length = (byte != 0) & (byte != pad)
        elif size <= 16:
            length = lesser(size, copy_sixteen(data, at, text, base + end))
        else:
            length = copy_to_nul(data, at, size, text, base + end)
        if padded is not None and pad > 0 and size > 1:
            length = _without_padding(data, at, length, pad * 0x0101010101010101)
        end += length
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
    scratch, first, count, offset, to = block
    store_int32(out, to, end)
    for row in range(count):
        at = load_word(scratch, first + 8 * row) + offset
        length = copy_padded(data, at, size, pad, text, base + end)
        if length > size:
            return -1
        end += length
        store_int32(out, to + 4 * row + 4, end)
    return end


@inlined
def _fetch_ahead(data: Vector, starts: Vector, first: int, steps: Vector) -> None:
    """The processor does not foresee rows that lie far apart. This asks for each line once."""
    for row in range(first, lesser(first + _SPARSE_ROWS, len(starts))):
        line = -1
        for index in range(len(steps)):
            if steps[index, 1] >> 5 != line:
                line = steps[index, 1] >> 5
                prefetch(data, starts[row] + steps[index, 1])


@kernel
def gather_columns(
    chunk: Vector,
    starts: Vector,
    kinds: Vector,
    zeros: Vector,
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

    A value that a kind lacks is read from `zeros`, so no loop has to test for that.
    Numba does not compile the branches that a None rules out.
    """
    data, origin, hole = spanning(chunk, zeros if len(places) else chunk)
    is_sparse = len(starts) > 0 and starts[-1] - starts[0] > _SPARSE * len(starts)
    is_sparse &= (
        len(steps) < 32
    )  # more make good use of the lines and pages that they fetch
    most = _SPARSE_ROWS if is_sparse else BLOCK_ROWS
    for number in range((len(starts) + most - 1) // most):
        row = number * most
        count = lesser(most, len(starts) - row)
        block_starts, block_kinds = starts[row:], kinds[row:]
        for i in range(count):
            store_word(scratch, 8 * i, origin + block_starts[i])
        if is_sparse:
            _fetch_ahead(chunk, starts, row + most, steps)
        for place in range(len(places)):
            first, shifts = 8 * BLOCK_ROWS * (place + 1), places[place]
            for i in range(count):
                shift = shifts[block_kinds[i]]
                at = load_word(scratch, 8 * i) + shift
                prefetch(data, at)  # this loop has time to spare for that
                store_word(scratch, first + 8 * i, hole if shift < 0 else at)
        for place in range(len(places) + 1):  # numbers go four at a time
            for i in range(count, (count + 3) & -4):
                store_word(scratch, 8 * (BLOCK_ROWS * place + i), origin)
        for index in range(len(steps)):
            step = steps[index]
            to = room * step[2] + (step[3] or 4) * row
            block = scratch, 8 * BLOCK_ROWS * step[0], count, step[1], to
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
                        data, block, out, greater(size, 2), 0, text, base, start, padded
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
                if pad >= 0:
                    used[index, 1] |= high_bits(text, base + start, base + end)
