"""The kernel that prints columns as lines of JSON or CSV. One compilation serves all schemas.

It works on addresses, and `batch_text.py` makes room for the longest possible text.
"""

# mypy: no-warn-return-any

from enum import IntEnum
from typing import Any

import numpy as np

from ..columnar.kernels import Vector, kernel
from .machine import copy, pointer
from .numbers import (
    helper,
    i64,
    put,
    put_decimal,
    put_finite,
    put_integer,
    put_time,
    put_word,
    word,
)

SLACK = 16  # fixed text is copied in pieces of this size
# One step for each column: the text before it, then its buffers. Two more steps hold
# only text: that of a line's end, and that of a null.
_FIELDS = ("text", "length", "kind", "valid", "values", "data", "offset", "scale")
STEP = np.dtype([(name, np.int64) for name in _FIELDS])


class Kind(IntEnum):
    TEXT = 0
    GUARDED_TEXT = 1  # must not run as a formula
    LONG_TEXT = 2  # with 64-bit offsets
    READY = 3  # likewise, and printed as it is
    HEX = 4
    UINT8 = 5
    UINT16 = 6
    UINT32 = 7
    UINT64 = 8
    INT8 = 9
    INT16 = 10
    INT32 = 11
    INT64 = 12
    FLOAT32 = 13
    FLOAT64 = 14
    BOOLEAN = 15
    DECIMAL = 16  # of at most 18 digits
    TIME = 17


_QUOTE, _BACKSLASH = ord('"'), ord("\\")
_TRUE, _FALSE, _NAN = word("true"), word("false"), word("NaN")
_INFINITY, _UNICODE_ESCAPE = word("Infinity"), word("u00")
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_SHORT_ESCAPES = np.zeros(256, np.uint8)
_SHORT_ESCAPES[list(b'"\\\b\f\n\r\t')] = list(b'"\\bfnrt')
_NEEDS_JSON_ESCAPE, _NEEDS_CSV_QUOTES, _BLANK, _NUMERIC = 1, 2, 4, 8
_CLASSES = np.zeros(256, np.uint8)
_CLASSES[[*range(32), *b'"\\']] |= _NEEDS_JSON_ESCAPE
_CLASSES[list(b',"\r\n')] |= _NEEDS_CSV_QUOTES
_CLASSES[list(b" \t\r\n")] |= _BLANK
_CLASSES[list(b"0123456789. ")] |= _NUMERIC


@helper
def _put_fixed(at: int, step: Any) -> int:
    for done in range(0, step.length, SLACK):
        copy(at + done, step.text + done, SLACK)
    return at + step.length


@helper
def _bit(address: int, index: int) -> int:
    return pointer(address, np.uint8)[index >> 3] >> (index & 7) & 1


@helper
def _copy_text(at: int, start: int, size: int) -> int:
    """Copy, and give the classes of the bytes: most text needs nothing more."""
    out, text, classes = pointer(at, np.uint8), pointer(start, np.uint8), 0
    for i in range(size):
        out[i] = byte = text[i]
        classes |= _CLASSES[byte]
    return classes


@helper
def _put_hex_byte(at: int, byte: int) -> int:
    return put(put(at, _HEX_DIGITS[byte >> 4]), _HEX_DIGITS[byte & 15])


@helper
def _put_json_text(at: int, start: int, size: int) -> int:
    at = put(at, _QUOTE)
    if not _copy_text(at, start, size) & _NEEDS_JSON_ESCAPE:
        return put(at + size, _QUOTE)
    for i in range(size):
        byte = pointer(start, np.uint8)[i]
        if not _CLASSES[byte] & _NEEDS_JSON_ESCAPE:
            at = put(at, byte)
        elif _SHORT_ESCAPES[byte]:
            at = put(put(at, _BACKSLASH), _SHORT_ESCAPES[byte])
        else:
            at = _put_hex_byte(put_word(put(at, _BACKSLASH), _UNICODE_ESCAPE), byte)
    return put(at, _QUOTE)


@helper
def _is_formula(start: int, size: int) -> bool:
    text, first = pointer(start, np.uint8), 0
    while first < size and _CLASSES[text[first]] & _BLANK:
        first += 1
    if first == size:
        return False
    if text[first] != ord("+") and text[first] != ord("-"):
        return text[first] == ord("=") or text[first] == ord("@")
    last = first + 1
    while last < size and _CLASSES[text[last]] & _NUMERIC:
        last += 1
    return last < size


@helper
def _put_csv_text(at: int, start: int, size: int, mark: bool) -> int:
    text = pointer(start, np.uint8)
    put(at, ord("'"))
    special = _copy_text(at + mark, start, size) & _NEEDS_CSV_QUOTES
    if size == 2 and text[0] == _BACKSLASH and text[1] == ord("."):
        special = _NEEDS_CSV_QUOTES
    if size and not special:
        return at + mark + size
    at = put(at, _QUOTE)
    if mark:
        at = put(at, ord("'"))
    for i in range(size):
        at = put(at, text[i])
        if text[i] == _QUOTE:
            at = put(at, _QUOTE)
    return put(at, _QUOTE)


@helper
def _quote(at: int, wanted: bool) -> int:
    return put(at, _QUOTE) if wanted else at


@helper
def _put_float(at: int, value: float, json: bool) -> int:
    if np.isfinite(value):
        return put_finite(at, value)
    at = _quote(at, json)
    if value < 0:
        at = put(at, ord("-"))
    return _quote(put_word(at, _NAN if np.isnan(value) else _INFINITY), json)


@helper
def _integer(kind: int, values: int, index: int) -> int:
    if kind == Kind.UINT8:
        return i64(pointer(values, np.uint8)[index])
    if kind == Kind.UINT16:
        return i64(pointer(values, np.uint16)[index])
    if kind == Kind.UINT32:
        return i64(pointer(values, np.uint32)[index])
    if kind == Kind.INT8:
        return i64(pointer(values, np.int8)[index])
    if kind == Kind.INT16:
        return i64(pointer(values, np.int16)[index])
    if kind == Kind.INT32:
        return i64(pointer(values, np.int32)[index])
    return pointer(values, np.int64)[index]


@helper
def _put_number(at: int, step: Any, index: int, json: bool) -> int:
    kind, values = step.kind, step.values
    if kind <= Kind.INT64:
        return put_integer(at, _integer(kind, values, index), kind != Kind.UINT64)
    if kind == Kind.FLOAT32:
        return _put_float(at, np.float64(pointer(values, np.float32)[index]), json)
    if kind == Kind.FLOAT64:
        return _put_float(at, pointer(values, np.float64)[index], json)
    if kind == Kind.BOOLEAN:
        return put_word(at, _TRUE if _bit(values, index) else _FALSE)
    at = _quote(at, json)
    if kind == Kind.DECIMAL:
        at = put_decimal(at, pointer(values, np.int64)[2 * index], step.scale)
    else:
        at = put_time(at, pointer(values, np.int64)[index], step.scale)
    return _quote(at, json)


@helper
def _span(step: Any, index: int) -> tuple[int, int]:
    if step.kind == Kind.LONG_TEXT or step.kind == Kind.READY:
        wide = pointer(step.values, np.int64)
        return step.data + wide[index], wide[index + 1] - wide[index]
    offsets = pointer(step.values, np.int32)
    return step.data + offsets[index], i64(offsets[index + 1] - offsets[index])


@kernel
def format_lines(plan: Vector, json: bool, out: int, ends: Vector) -> int:
    """Fill `ends` with each line's end, and return the number of formulas marked."""
    at, formulas, columns = out, 0, len(plan) - 2
    for row in range(len(ends) - 1):
        for column in range(columns):
            step = plan[column]
            at = _put_fixed(at, step)
            index = step.offset + row
            if step.valid and not _bit(step.valid, index):
                at = _put_fixed(at, plan[columns + 1])
                continue
            if step.kind > Kind.HEX:
                at = _put_number(at, step, index, json)
                continue
            start, size = _span(step, index)
            if step.kind == Kind.READY:
                copy(at, start, size)
                at += size
            elif step.kind == Kind.HEX:
                at = _quote(at, json or size == 0)
                for i in range(size):
                    at = _put_hex_byte(at, pointer(start, np.uint8)[i])
                at = _quote(at, json or size == 0)
            elif json:
                at = _put_json_text(at, start, size)
            else:
                mark = step.kind == Kind.GUARDED_TEXT and _is_formula(start, size)
                formulas += mark
                at = _put_csv_text(at, start, size, mark)
        at = _put_fixed(at, plan[columns])
        ends[row + 1] = at - out
    return formulas


@kernel
def gather(starts: Vector, ends: Vector, order: Vector, out: int) -> None:
    for line in order:
        copy(out, starts[line], ends[line] - starts[line])
        out += ends[line] - starts[line]


@kernel
def enclose(bounds: Vector, opening: int, closing: int, out: int, ends: Vector) -> None:
    """Put each run of items in brackets. Every item ends with a comma; the last loses it."""
    at = out
    for row in range(len(ends) - 1):
        size = max(bounds[row + 1] - bounds[row] - 1, 0)
        copy(put(at, opening), bounds[row], size)
        at = put(at + 1 + size, closing)
        ends[row + 1] = at - out
