"""Columns of text that spells out something else: numbers, enums, addresses and telephony BCD."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from ...runtime.binary.values.digits import float32_text
from ..from_rows import array_from_values
from ..integer_text import store_integer
from ..kernels import (
    Vector,
    byte_table,
    inlined,
    kernel,
    load_byte,
    load_word,
    shift_right,
    store_byte,
    store_word,
    trailing_zeros,
)
from .found import Places, number_array
from .nesting import null_unless
from .numbers import numbers_of
from .reading import last_at_most
from .text import copy_bytes, string_array, text_buffers


def _packed_texts(texts: list[str]) -> Vector:
    """Each text as a word, with its size in the top byte."""
    return np.array(
        [int.from_bytes(t.encode(), "little") | len(t) << 56 for t in texts], np.int64
    )


_OCTET_TEXTS = _packed_texts([f"{octet}." for octet in range(256)])
_HEX_PAIRS = _packed_texts([f"{byte:02x}:" for byte in range(256)])
_TBCD_PAIRS = _packed_texts(
    [b + a for a in "0123456789*#abcf" for b in "0123456789*#abcf"]
)


def ipv4_array(plain: pa.Array) -> pa.Array:
    offsets, values = text_buffers(len(plain), 15 * len(plain))
    _spell_ipv4(numbers_of(plain), offsets, values)
    return string_array(offsets, values)


@kernel
def _spell_ipv4(addresses: Vector, offsets: Vector, values: Vector) -> None:
    used = 0
    for i in range(len(addresses)):
        for part in range(4):
            text = _OCTET_TEXTS[addresses[i] >> 24 - 8 * part & 255]
            store_word(values, used, text)
            used += text >> 56
        used -= 1
        offsets[i + 1] = used


def mac_array(places: Places) -> pa.Array:
    offsets, values = text_buffers(len(places.at), 17 * len(places.at))
    _spell_mac(places.data, places.at, places.offset, offsets, values)
    return string_array(offsets, values)


@kernel
def _spell_mac(
    data: Vector, at: Vector, offset: int, offsets: Vector, values: Vector
) -> None:
    for i in range(len(at)):
        word = load_word(data, at[i] + offset)
        for part in range(6):
            store_word(values, 17 * i + 3 * part, _HEX_PAIRS[word >> 8 * part & 255])
        offsets[i + 1] = 17 * (i + 1)


def ipv6_array(places: Places) -> pa.Array:
    offsets, values = text_buffers(len(places.at), 39 * len(places.at))
    _spell_ipv6(places.data, places.at, places.offset, offsets, values)
    return string_array(offsets, values)


def ip_array(places: Places) -> pa.Array:
    """Of addresses of 4 bytes and of 16."""
    data, count = places.data, len(places.at)
    is_long = np.equal(places.size, 16)
    if is_long.all():
        return ipv6_array(places)
    words = np.ndarray(len(data) - 3, ">u4", data, strides=1)
    numbers = words[places.at + places.offset].astype(np.uint32)
    short = ipv4_array(number_array(numbers, pa.uint32()))
    if not is_long.any():
        return short
    rows = number_array(np.arange(count) + count * is_long, pa.int64())
    return pa.concat_arrays([short, ipv6_array(places)]).take(rows)


def _longest_zero_runs() -> Vector:
    """By a mask of the groups that are zero: the mask of those that `::` stands for."""
    runs = [
        ((1 << size) - 1) << first
        for size in range(8, 1, -1)
        for first in range(9 - size)
    ]
    return byte_table(
        bytes(next((r for r in runs if mask & r == r), 0) for mask in range(256))
    )


_ZERO_RUNS = _longest_zero_runs()


@kernel
def _spell_ipv6(
    data: Vector, at: Vector, offset: int, offsets: Vector, values: Vector
) -> None:
    used = 0
    for i in range(len(at)):
        start, zeros = at[i] + offset, 0
        for part in range(8):
            zeros |= int(load_word(data, start + 2 * part) & 0xFFFF == 0) << part
        run = load_byte(_ZERO_RUNS, zeros)
        store_byte(values, used, 0x3A)
        used += run & 1
        for part in range(8):
            word = load_word(data, start + 2 * part)
            text = (
                _HEX_PAIRS[word & 255] & 0xFFFF
                | (_HEX_PAIRS[word >> 8 & 255] & 0xFFFFFF) << 16
            )
            skipped = trailing_zeros(text ^ 0x303030 | 1 << 24) >> 3  # leading zeros
            within = run >> part & 1
            skipped = 4 if within else skipped
            store_word(values, used, text >> 8 * skipped)
            used += 5 - skipped - (within & run << 1 >> part)
        used -= 1 - (run >> 7)
        offsets[i + 1] = used


@inlined
def tbcd_length(data: Vector, at: int, size: int) -> int:
    """The number of digits, or -1 if one follows the fill."""
    length, stray = 2 * size, 0
    for done in range(0, size, 8):
        inside = shift_right(-1, 8 * max(0, done + 8 - size))
        word = load_word(data, at + done) | ~inside
        fill = word & word >> 1 & word >> 2 & word >> 3 & 0x1111111111111111
        if length < 2 * size:
            stray |= ~word
        elif fill:
            length = 2 * done + (trailing_zeros(fill) >> 2)
            stray = shift_right(~word, trailing_zeros(fill))
    return -1 if stray else length


def tbcd_array(places: Places) -> pa.Array:
    size = int(places.size)
    offsets, values = text_buffers(len(places.at), 2 * size * len(places.at))
    _spell_tbcd(places.data, places.at, places.offset, size, offsets, values)
    return string_array(offsets, values)


@kernel
def _spell_tbcd(
    data: Vector, at: Vector, offset: int, size: int, offsets: Vector, values: Vector
) -> None:
    used = 0
    for i in range(len(at)):
        start = at[i] + offset
        for part in range(size):
            store_word(
                values, used + 2 * part, _TBCD_PAIRS[load_byte(data, start + part)]
            )
        used += max(0, tbcd_length(data, start, size))
        offsets[i + 1] = used


class NumberNames:
    """Gives each integer its name, or else its digits."""

    def __init__(self, names: dict[int, str]) -> None:
        if names and 0 <= min(names) <= max(names) < 1024:  # then none needs a search
            names = {
                number: names.get(number, str(number))
                for number in range(max(256, max(names) + 1))
            }
        by_word = {
            (number + (1 << 63)) % (1 << 64) - (1 << 63): name
            for number, name in names.items()
        }
        self._keys = np.array(sorted(by_word), np.int64)
        texts = [by_word[key].encode() for key in sorted(by_word)]
        self._ends = np.cumsum([0, *map(len, texts)])
        self._texts = byte_table(b"".join(texts) + bytes(16))
        self._longest = max([20, *map(len, texts)])

    def apply(self, plain: pa.Array) -> pa.Array:
        numbers = numbers_of(plain)
        words, room = numbers.astype(np.int64), self._longest * len(plain)
        if room > 1 << 28 and len(self._keys):  # the longest name may be rare
            nearest = np.searchsorted(self._keys[:-1], words)
            room = int(np.diff(self._ends).clip(20)[nearest].sum())
        offsets, values = text_buffers(len(plain), room)
        names = self._keys, self._ends, self._texts
        _spell_numbers(words, numbers.dtype.kind == "i", *names, offsets, values)
        return string_array(offsets, values)


@kernel
def _spell_numbers(
    numbers: Vector,
    signed: bool,
    keys: Vector,
    ends: Vector,
    texts: Vector,
    offsets: Vector,
    values: Vector,
) -> None:
    used = 0
    dense = len(keys) if len(keys) and keys[0] == 0 and keys[-1] == len(keys) - 1 else 0
    for i in range(len(numbers)):
        if 0 <= numbers[i] < dense:
            start, end = ends[numbers[i]], ends[numbers[i] + 1]
            copy_bytes(texts, start, end - start, values, used)
            offsets[i + 1] = used = used + end - start
            continue
        index = 0 if dense else last_at_most(numbers[i], keys)
        if len(keys) and keys[index] == numbers[i]:
            copy_bytes(texts, ends[index], ends[index + 1] - ends[index], values, used)
            used += ends[index + 1] - ends[index]
        else:
            used = store_integer(values, used, numbers[i], signed)
        offsets[i + 1] = used


class TextNames:
    """Gives each text its name, or else keeps it."""

    def __init__(self, names: dict[str, str]) -> None:
        self._values = array_from_values(list(names), pa.string(), "", {})
        self._names = array_from_values(list(names.values()), pa.string(), "", {})

    def apply(self, plain: pa.Array) -> pa.Array:
        import pyarrow.compute

        named = self._names.take(pyarrow.compute.index_in(plain, self._values))
        return pyarrow.compute.coalesce(named, plain) if named.null_count else named


def number_text_array(array: pa.Array) -> pa.Array:
    """As `str` spells them, and for a float32 as short as can be."""
    spelled = (
        _float_texts(array)
        if pa.types.is_floating(array.type)
        else _DIGITS_ONLY.apply(array)
    )
    if not array.null_count:
        return spelled
    bits = np.frombuffer(array.buffers()[0], np.uint8)
    return null_unless(
        np.unpackbits(bits, count=len(array), bitorder="little"), spelled
    )


_DIGITS_ONLY = NumberNames({})


def _float_texts(array: pa.Array) -> pa.Array:
    import pyarrow.compute

    # Arrow finds the same digits, but leaves out ".0" and turns to exponents elsewhere.
    numbers = numbers_of(array)
    texts = array.cast(pa.string())
    with np.errstate(invalid="ignore"):
        sizes = np.abs(numbers)
        unusual = ~((sizes == 0) | (sizes > 1.1e-4) & (sizes < 9e9))
        whole = np.floor(numbers) == numbers
    if whole.any():
        pointed = pyarrow.compute.binary_join_element_wise(texts, ".0", "")
        texts = pyarrow.compute.if_else(whole, pointed, texts)
    if unusual.any():
        spell = float32_text if array.type == pa.float32() else repr
        others = pa.array(
            [spell(number) for number in numbers[unusual].tolist()], pa.string()
        )
        texts = pyarrow.compute.replace_with_mask(texts, pa.array(unusual), others)
    return texts
