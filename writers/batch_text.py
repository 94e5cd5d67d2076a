"""Lines of JSON or CSV from Arrow batches. It describes the columns to `kernel.py`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ..generator import types
from . import kernel
from .arrow_values import as_tuple, as_type, python_values
from .kernel import Kind
from .layout import LineLayout, json_layout
from .row_text import is_nested, scalar_cells

_LONGEST_NUMBER = (
    112  # a decimal with 76 digits, its sign and quotes, with room to spare
)
_INTEGERS = {
    (8, True): Kind.INT8,
    (16, True): Kind.INT16,
    (32, True): Kind.INT32,
    (64, True): Kind.INT64,
    (8, False): Kind.UINT8,
    (16, False): Kind.UINT16,
    (32, False): Kind.UINT32,
    (64, False): Kind.UINT64,
}


class _Column(NamedTuple):
    kind: Kind
    array: pa.Array
    scale: int = 0  # the decimals of a number, or of a time's seconds


def batch_text(batch: pa.RecordBatch, layout: LineLayout) -> tuple[pa.Buffer, int]:
    """The lines, and the number of cells that were marked as no formula."""
    lines, formulas = _lines(batch.columns, batch.num_rows, layout)
    return lines.buffers()[2], formulas


def merged_text(
    parts: Sequence[tuple[pa.RecordBatch, LineLayout]],
) -> tuple[pa.Buffer, int]:
    """JSON lines of several batches, in the order of the numbers in their last columns."""
    lines = [_lines(b.columns[:-1], b.num_rows, layout)[0] for b, layout in parts]
    numbers = np.concatenate([_view(b.columns[-1], np.int64) for b, _ in parts])
    ends = [_offsets(part) + part.buffers()[2].address for part in lines]
    out = pa.allocate_buffer(sum(part.buffers()[2].size for part in lines))
    kernel.gather(
        np.concatenate([addresses[:-1] for addresses in ends]),
        np.concatenate([addresses[1:] for addresses in ends]),
        np.argsort(numbers, kind="stable"),
        out.address,
    )
    return out, 0


def _view(array: pa.Array, dtype: type, extra: int = 0) -> np.ndarray:
    count = array.offset + len(array) + extra
    return np.frombuffer(array.buffers()[1] or b"", dtype, count)[array.offset :]


def _offsets(array: pa.Array) -> np.ndarray:
    return _view(array, np.int64 if array.type == pa.large_binary() else np.int32, 1)


def _lines(
    arrays: Sequence[pa.Array], count: int, layout: LineLayout
) -> tuple[pa.Array, int]:
    columns = [
        _column(array, types.required(type), layout)
        for array, type in zip(arrays, layout.type.parts, strict=True)
    ]
    return _format(columns, count, layout)


def _format(
    columns: Sequence[_Column], count: int, layout: LineLayout
) -> tuple[pa.Array, int]:
    texts = (*layout.before, layout.end, layout.null)
    pieces = [text.encode("utf-8", "backslashreplace") for text in texts]
    fixed = pa.py_buffer(b"".join(pieces) + bytes(kernel.SLACK))
    plan = np.zeros(len(pieces), kernel.STEP)
    plan["length"] = [len(piece) for piece in pieces]
    plan["text"] = fixed.address + plan["length"].cumsum() - plan["length"]
    room = kernel.SLACK + count * sum(map(len, pieces))
    for at, (kind, array, scale) in enumerate(columns):
        valid, values, *data = (it.address if it else 0 for it in array.buffers())
        valid = valid if array.null_count else 0
        step = (kind, valid, values, sum(data), array.offset, scale)
        plan[at] = (*plan[at].item()[:2], *step)
        if data and count:
            offsets = _offsets(array)
            growth = 1 if kind == Kind.READY else 6 if layout.json else 2
            room += int(offsets[-1] - offsets[0]) * growth + 4 * count
        elif Kind.UINT8 <= kind <= Kind.INT64:  # its digits, and a sign or `null`
            room += (3 * array.type.byte_width + 2) * count + _LONGEST_NUMBER
        else:
            room += _LONGEST_NUMBER * count
    # Arrow's allocator reuses memory, and what the kernel leaves untouched costs nothing.
    out, ends = pa.allocate_buffer(room), np.zeros(count + 1, np.int64)
    formulas = kernel.format_lines(plan, layout.json, out.address, ends)
    buffers = [None, pa.py_buffer(ends), out[: int(ends[-1])]]
    return pa.Array.from_buffers(pa.large_binary(), count, buffers), formulas


def _column(array: pa.Array, type: types.Type, layout: LineLayout) -> _Column:
    array = as_type(array, type)
    if is_nested(type):
        text = _nested_json(array, type)
        return _Column(Kind.READY if layout.json else Kind.LONG_TEXT, text)
    match type:
        case types.Integer(bits, signed):
            return _Column(_INTEGERS[bits, signed], array)
        case types.Float(bits):
            return _Column(Kind.FLOAT32 if bits == 32 else Kind.FLOAT64, array)
        case types.Boolean():
            return _Column(Kind.BOOLEAN, array)
        case types.Blob():
            return _Column(Kind.HEX, array)
        case types.Time(unit):
            return _Column(Kind.TIME, array, 9 if unit == "ns" else 6)
        case types.Date():
            return _Column(Kind.TEXT, array.cast(pa.string()))
        case types.FixedDecimal(digits, scale) if digits <= 18:
            return _Column(Kind.DECIMAL, array, scale)
        case types.String() | types.Enum() if layout.guard:
            return _Column(Kind.GUARDED_TEXT, array)
    if array.type == pa.string():
        return _Column(Kind.TEXT, array)
    values = python_values(array, type)
    cells_of = scalar_cells(type, '"' if layout.json else "", Counter())
    cells = cells_of([v or 0 for v in values])
    texts = [None if v is None else str(cell) for v, cell in zip(values, cells)]
    return _Column(Kind.READY, pa.array(texts, pa.large_binary()))


def _nested_json(array: pa.Array, type: types.Type) -> pa.Array:
    """Each value as JSON text, built from the inside out. Nulls stay nulls."""
    if isinstance(type, types.Complex):
        type = as_tuple(type)
    if isinstance(type, types.Tuple):
        text, _ = _lines(array.flatten(), len(array), json_layout(type, end=""))
    else:
        text = _collection_json(array, type)
    if not array.null_count:
        return text
    buffers = [array.is_valid().buffers()[1], *text.buffers()[1:]]
    return pa.Array.from_buffers(text.type, len(text), buffers)


def _collection_json(array: pa.Array, type: types.Type) -> pa.Array:
    offsets = _offsets(array).astype(np.int64) if len(array) else np.zeros(1, np.int64)
    items = array.values[int(offsets[0]) : int(offsets[-1])]
    members = types.Tuple(tuple(types.Member("", part) for part in type.parts))
    before: tuple[str, ...]
    if not isinstance(type, types.Map):
        brackets, before, end, arrays = b"[]", ("",), ",", [items]
    elif type.key.python == "str":
        brackets, before, end, arrays = b"{}", ("", ":"), ",", items.flatten()
    else:
        brackets, before, end, arrays = b"[]", ("[", ","), "],", items.flatten()
    texts, _ = _lines(
        arrays, len(items), LineLayout(members, before, end, "null", True)
    )
    source = texts.buffers()[2]
    bounds = _offsets(texts)[offsets - offsets[0]] + source.address
    out = pa.allocate_buffer(source.size + 2 * len(array))
    ends = np.zeros(len(array) + 1, np.int64)
    kernel.enclose(bounds, brackets[0], brackets[1], out.address, ends)
    buffers = [None, pa.py_buffer(ends), out]
    return pa.Array.from_buffers(pa.large_binary(), len(array), buffers)
