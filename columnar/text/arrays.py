"""From Arrow arrays of cell text to arrays of values, with what the row parser's cells give.

pyarrow's casts take more than those do (`0x10`, `nan(1)`), and fail as a whole. So each has a
guard, and what it cannot take goes to the cell itself.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...runtime.text.cells import convert_column
from ...runtime.text.times import FLOAT_SECONDS
from ..from_rows import array_from_values
from .blocks import Arrays, Flags, Positions, Sieve, Target

_ISO_TIME = re.compile("[0-9-]{10}(?:[T ][0-9][0-9][0-9:.]*(Z|[+-][0-9:]+)?)?")
_ISO_CLOCK = r"^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?$"
_CAST_ERRORS = (ValueError, KeyError, pa.ArrowNotImplementedError)
# Seconds since 1970 between which every time fits its type, whatever its offset.
_SAFE_SECONDS = {
    "ns": (-9_100_000_000, 9_100_000_000),
    "us": (-6 * 10**10, 2534 * 10**8),
}


def field_arrays(
    layout: Any,
    values: Callable[[int, Any, pa.DataType, Flags], pa.Array],
    sieve: Sieve,
    target: Target,
    inputs: dict[str, Any],
) -> Arrays | None:
    """`values` reads the column of an index with a cell, and marks the rows that it doubts."""
    if sieve.doubt.all():
        return None
    doubt: Flags = np.zeros(len(sieve.lines), bool)
    arrays = {}
    for (source, cell), field in zip(layout.fields, target.schema):
        if not isinstance(source, int):
            escaped: dict[str, int] = {}
            value = cell.absent if source is None else inputs[source]
            one = array_from_values([value], field.type, "", escaped)[0]
            if escaped:
                return None
            if field.name in target.chosen:
                arrays[field.name] = pa.repeat(one, len(doubt))
        elif target.needs(field.name, cell, sieve):
            arrays[field.name] = values(source, cell, field.type, doubt)
    sieve.doubt[sieve.lines[doubt]] = True
    return arrays


def are_plainly_good(cell: Any, texts: pa.Array) -> bool:
    """Whether all are numbers too short to be out of range. That is quicker than a cast."""
    if cell.kind not in ("integer", "float") or not _holds_only(texts, ".", "9"):
        return False
    offsets = _offsets(texts)
    marks = np.flatnonzero(_codes(texts) < ord("0")) + offsets[0]
    sizes = np.diff(offsets)
    if len(marks):  # a point in each, before a digit
        if (
            cell.kind == "integer"
            or len(marks) != len(texts)
            or _holds(texts, ord("/"))
        ):
            return False
        if (marks < offsets[:-1]).any() or (marks + 1 >= offsets[1:]).any():
            return False
    longest = len(str(cell.high)) - 1 if cell.kind == "integer" else 38
    return bool(
        sizes.max() <= longest and np.count_nonzero(sizes == 0) == texts.null_count
    )


def _scalar_of(value: Any, type: pa.DataType) -> pa.Scalar:
    return array_from_values([value], type, "", {})[0]


def with_absent(values: pa.Array, absent: Any) -> pa.Array:
    """`absent` in place of each null."""
    if absent is None or not values.null_count:
        return values
    return values.fill_null(_scalar_of(absent, values.type))


def as_flags(mask: pa.Array) -> Flags:
    flags: Flags = mask.fill_null(False).to_numpy(zero_copy_only=False)
    return flags


def _offsets(texts: pa.Array) -> Positions:
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def _codes(texts: pa.Array) -> Positions:
    offsets = _offsets(texts)
    return np.frombuffer(texts.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def _holds(texts: pa.Array, code: int) -> bool:
    return bool(np.count_nonzero(_codes(texts) == code))


def _holds_only(texts: pa.Array, low: str, high: str) -> bool:
    codes = _codes(texts)
    return not len(codes) or bool(codes.min() >= ord(low) and codes.max() <= ord(high))


def cell_values(
    cell: Any,
    texts: pa.Array,
    type: pa.DataType,
    doubt: Flags,
    nulled: Collection[str] = (),
    escapes: bool = True,
) -> pa.Array:
    """Nulls stay. `doubt` marks the cells that have no value, or one that must be counted.

    Where one of the `nulled` texts means None, it is null already.
    """
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), type)
    if cell.kind not in _CASTS:
        return _by_the_cell(cell, texts, type, doubt)
    given, fills = texts, []
    if cell.trim and _codes(texts).min(initial=255) <= ord(max(cell.trim)):
        texts = pc.ascii_trim(texts, cell.trim)
    for token, value in cell.blanks.items():
        if value is None and token in nulled and texts is given:
            continue
        mask = _equal_to(texts, token.encode("utf-8", "surrogatepass"))
        if mask is not None and mask.true_count:
            texts = pc.if_else(mask, None, texts)
            if value is not None:
                fills.append((mask.fill_null(False), value))
    cast, is_plain = _CASTS[cell.kind], cell.kind == "text" and not escapes
    try:
        values = texts if is_plain else cast(cell, texts, type, doubt)
    except _CAST_ERRORS:
        fits = pc.match_substring_regex(texts, f"^(?:{cell.pattern})$")
        doubt |= as_flags(pc.invert(fits))
        try:
            values = cast(cell, pc.if_else(fits, texts, None), type, doubt)
        except _CAST_ERRORS:
            return _by_the_cell(cell, given, type, doubt)
    for mask, value in fills:
        values = pc.if_else(mask, _scalar_of(value, type), values)
    return values


def _equal_to(texts: pa.Array, token: bytes) -> Any:
    """A mask, or None where a quicker look shows that no text is the token."""
    if token and not _holds(texts, token[0]):
        return None
    return pc.equal(texts.view(pa.binary()), token)


def _by_the_cell(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    """Let the cell read each distinct text."""
    encoded = texts.dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    bad: set[int] = set()
    escaped: dict[str, int] = {}
    read = convert_column(cell.read_all, distinct, bad) if distinct else []
    notes: dict[str, int] = {}
    values = array_from_values(read, type, "", escaped, notes)
    if notes:  # the row path counts them, once for each record
        bad.update(at for at, it in enumerate(read) if getattr(it, "machine_id", 0))
    if escaped:
        bad.update(index for index, value in enumerate(read) if "\\udc" in ascii(value))
    if bad:
        doubt |= as_flags(pc.is_in(encoded.indices, pa.array(list(bad), pa.int32())))
    return values.take(encoded.indices)


def _cast_text(cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags) -> pa.Array:
    if not (cell.unescape and _holds(texts, ord("\\"))):
        return texts
    mask = pc.match_substring(texts, "\\").fill_null(False)
    among: Flags = np.zeros(mask.true_count, bool)
    resolved = _by_the_cell(cell, texts.filter(mask), type, among)
    doubt[as_flags(mask)] |= among
    return pc.replace_with_mask(texts, mask, resolved)


def _cast_integer(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    if not (pa.types.is_integer(type) and _holds_only(texts, "-", "9")):
        raise ValueError
    try:
        return texts.cast(type)
    except pa.ArrowInvalid:
        if not _holds(texts, ord(".")):
            raise
    is_whole = pc.ends_with(texts, ".0")
    return pc.if_else(is_whole, pc.utf8_slice_codeunits(texts, 0, -2), texts).cast(type)


def _cast_marked(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    if not _holds_only(texts, "0", "9"):
        if pc.match_substring_regex(texts, f"^(?:{cell.pattern})$").false_count:
            raise ValueError
        for separator in cell.thousands:
            texts = pc.replace_substring(texts, separator, "")
        texts = pc.replace_substring(texts, cell.mark, ".")
    return cell_values(cell.number, texts, type, doubt)


def finite_numbers(numbers: pa.Array, type: pa.DataType, doubt: Flags) -> pa.Array:
    numbers = numbers.cast(type, safe=False)
    if (finite := pc.is_finite(numbers)).false_count:
        doubt |= as_flags(pc.invert(finite))
    return numbers


def _cast_float(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    return finite_numbers(texts.cast(pa.float64()), type, doubt)


def _cast_decimal(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    too_long = np.diff(_offsets(texts)).max() > 18  # pyarrow may wrap it around
    if too_long or type.scale > 18 or not _holds_only(texts, "-", "9"):
        raise ValueError
    return texts.cast(pa.decimal128(38, type.scale)).cast(type)


def _cast_choice(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    indexes = pc.index_in(texts, pa.array(list(cell.choices), pa.string()))
    if indexes.null_count > texts.null_count:
        doubt |= as_flags(pc.and_(indexes.is_null(), texts.is_valid()))
    return pa.array(list(cell.choices.values()), type).take(indexes)


def _cast_epoch(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    whole = _holds_only(texts, "0", "9")
    if not cell.fullmatch("1") or not (
        whole or (cell.fullmatch("1.5") and _holds_only(texts, ".", "9"))
    ):
        raise ValueError
    numbers = texts.cast(pa.float64()).fill_null(0).to_numpy()
    late = numbers > FLOAT_SECONDS * (1000 if cell.millis else 1)
    doubt |= late
    nulls = as_flags(texts.is_null()) if texts.null_count else None
    if not (cell.precise or cell.millis):  # as `datetime.fromtimestamp` rounds
        numbers = np.where(late, 0, numbers)
        seconds = np.floor(numbers)
        micros = np.rint((numbers - seconds) * 1e6).astype(np.int64)
        return pa.array(seconds.astype(np.int64) * 10**6 + micros, type, mask=nulls)
    if np.diff(_offsets(texts)).max() > 28:  # pyarrow may misread such a number
        raise ValueError
    exact = texts.cast(pa.decimal128(38, 6 if cell.millis else 9))
    nanos = np.frombuffer(exact.buffers()[1], np.int64, 2 * len(exact))[::2]
    return pa.array(nanos // (1 if cell.precise else 1000), type, mask=nulls)


def _cast_time(cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags) -> pa.Array:
    present = texts.drop_null()
    if not len(present):
        return pa.nulls(len(texts), type)
    first = present[0].as_py()
    found = _ISO_TIME.fullmatch(first) if cell.is_plain else None
    if found and (found[1] or cell.is_utc):  # pyarrow takes no more than the pattern
        naive = pa.timestamp(type.unit)
        times = texts.cast(type if found[1] else naive).view(type)
    else:
        if (np.diff(_offsets(present)) != len(first)).any():
            raise ValueError
        iso = cell.as_iso(_codes(present).tobytes(), len(present), first, b"")
        ends = np.arange(0, len(iso) + 1, len(iso) // len(present), dtype=np.int32)
        buffers = [None, pa.py_buffer(ends), pa.py_buffer(iso)]
        times = pa.Array.from_buffers(pa.string(), len(present), buffers).cast(type)
        if texts.null_count:
            times = pc.replace_with_mask(
                pa.nulls(len(texts), type), texts.is_valid(), times
            )
    ticks = times.view(pa.int64()).fill_null(0).to_numpy()
    low, high = (
        it * 1000 ** (3 if cell.precise else 2) for it in _SAFE_SECONDS[type.unit]
    )
    doubt |= (ticks < low) | (ticks > high)
    return times


def _cast_clock(
    cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags
) -> pa.Array:
    is_iso = cell.is_plain and cell.fullmatch("00:00:00.0")
    if not is_iso or pc.match_substring_regex(texts, _ISO_CLOCK).false_count:
        return _by_the_cell(cell, texts, type, doubt)
    times = pc.binary_join_element_wise("1970-01-01T", texts, "")
    return times.cast(pa.timestamp(type.unit)).view(type)


def _cast_list(cell: Any, texts: pa.Array, type: pa.DataType, doubt: Flags) -> pa.Array:
    if cell.collect is not list:
        raise KeyError
    filled = pc.if_else(pc.equal(texts, cell.empty), None, texts)
    split = pc.split_pattern(filled, cell.separator)
    among: Flags = np.zeros(len(split.values), bool)
    items = cell_values(cell.item, split.values, type.value_type, among)
    if among.any():
        doubt[pc.list_parent_indices(split).to_numpy()[among]] = True
    return pa.ListArray.from_arrays(_offsets(split), items, type, mask=texts.is_null())


_CASTS: dict[str, Callable[[Any, pa.Array, pa.DataType, Flags], pa.Array]] = {
    "text": _cast_text,
    "integer": _cast_integer,
    "marked": _cast_marked,
    "float": _cast_float,
    "decimal": _cast_decimal,
    "choice": _cast_choice,
    "epoch": _cast_epoch,
    "time": _cast_time,
    "clock": _cast_clock,
    "list": _cast_list,
}
