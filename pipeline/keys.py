"""128-bit keys for rows. Values count by their text, so 42 and "42" are the same key."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import kernels
from .arrays import Vector, to_numpy

_ZEROS = {"s": 9, "ms": 6, "us": 3, "ns": 0}  # that make nanoseconds of a count


def hash_values(seed: bytes, *values: bytes) -> Vector:
    """One key, as an array of one row. `seed` has 16 bytes."""
    hashes = np.frombuffer(seed, np.uint64).reshape(1, 2).copy()
    for value in values:
        offsets = np.array((0, len(value)), np.int64)
        kernels.absorb(hashes, _read_only(offsets), np.frombuffer(value, np.uint8))
    return hashes


def hash_columns(
    seed: bytes, columns: Sequence[pa.Array], groups: pa.Array | None = None
) -> tuple[Vector, Vector]:
    """Each row's key, and whether it has one: no part is null, and some part is not empty."""
    count = len(columns[0])
    hashes = np.empty((count, 2), np.uint64)
    hashes[:, 0], hashes[:, 1] = np.frombuffer(seed, np.uint64)
    complete, filled = np.ones(count, np.bool_), np.zeros(count, np.bool_)
    if groups is not None:
        _absorb(hashes, as_text(groups))
    for column in columns:
        if len(column) != count:
            raise ValueError("the parts of the key differ in length")
        text = as_text(column)
        offsets = _absorb(hashes, text)
        filled |= offsets[1:] != offsets[:-1]
        if text.null_count:
            complete &= to_numpy(text.is_valid(), np.bool_)
    return hashes, complete & filled


def _absorb(hashes: Vector, text: pa.Array) -> Vector:
    offsets = to_numpy(text, np.int64, extra=1)
    data = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    kernels.absorb(hashes, _read_only(offsets), _read_only(data))
    return offsets


def as_text(column: pa.Array) -> pa.Array:
    of = pa.types
    if of.is_dictionary(column.type):
        column = column.dictionary_decode()
    type = column.type
    if of.is_nested(type):
        raise TypeError(f"a key cannot be a {type}: compute a plain column from it")
    if of.is_timestamp(type):  # equal instants, whatever their unit and zone
        column = column.cast(pa.timestamp("ns", type.tz), safe=False).view(pa.int64())
    elif getattr(type, "extension_name", None) == "arrow.uuid":
        texts = [value and str(value) for value in column.to_pylist()]
        column = pa.array(texts, pa.string())
    elif of.is_floating(type):  # a whole number may have passed through a float column
        whole = pc.and_(
            pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63)
        )
        integers = column.cast(pa.int64(), safe=False).cast(pa.string())
        column = pc.if_else(whole, integers, column.cast(pa.string()))
    elif of.is_decimal(type) and type.scale > 0:
        column = pc.utf8_rtrim(pc.utf8_rtrim(column.cast(pa.string()), "0"), ".")
    if not (
        of.is_binary(type) or of.is_large_binary(type) or of.is_fixed_size_binary(type)
    ):
        column = column.cast(pa.large_string())
    return column.cast(pa.large_binary())


def plain(value: object) -> str:
    """The text of a value that a database gives."""
    if isinstance(value, Decimal):
        whole, _, fraction = f"{value:f}".partition(".")
        return f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return (
        bytes(value).decode() if isinstance(value, bytes | memoryview) else str(value)
    )


def by_value(column: pa.Array) -> pa.Array:
    """The column itself, or texts for it where its unit or scale would shape `as_text`."""
    type = getattr(column.type, "value_type", column.type)
    if pa.types.is_nested(column.type):
        return column
    if pa.types.is_time(type) and type.unit != "us":
        texts = column.cast(pa.time64("ns")).cast(pa.string())
        return pc.replace_substring_regex(texts, "000$", "")
    if pa.types.is_duration(type):
        counts = column.cast(type).cast(pa.string())
        end = "0" * _ZEROS[type.unit] + "ns"  # a bare count may be stored, of any unit
        return pc.utf8_ltrim(pc.utf8_replace_slice(counts, 99, 99, end), "0")
    if pa.types.is_decimal(type) and not 0 <= type.scale <= 6:
        texts = as_text(column).cast(pa.string())
        has_exponent = pc.match_substring(texts, "E")  # as in 0E-18
        if len(odd := column.filter(has_exponent).cast(type).dictionary_encode()):
            spelled = pa.array(map(plain, odd.dictionary.to_pylist()), pa.string())
            return pc.replace_with_mask(texts, has_exponent, spelled.take(odd.indices))
    return column


def _read_only(array: Vector) -> Vector:
    """Numba would compile a kernel once more for arrays that can be written."""
    array.flags.writeable = False
    return array
