"""Checksums of a span of the data, for scan kernels."""

from __future__ import annotations

import numpy as np

from ...runtime.binary.values.checksums import crc_table, reflected, swapped_bytes
from ..kernels import (
    Vector,
    first_bytes,
    inlined,
    load_byte,
    load_word,
    shift_right,
    swap_word,
)

_EVEN_BYTES = 0x00FF00FF00FF00FF


@inlined
def sum_span(data: Vector, start: int, end: int) -> int:
    total = 0
    for at in range(start, end, 8):
        word = first_bytes(load_word(data, at), end - at)
        pairs = (word & _EVEN_BYTES) + (word >> 8 & _EVEN_BYTES)
        pairs += pairs >> 32
        total += pairs + (pairs >> 16) & 0xFFFF
    return total


@inlined
def xor_span(data: Vector, start: int, end: int) -> int:
    total = 0
    for at in range(start, end, 8):
        total ^= first_bytes(load_word(data, at), end - at)
    total ^= total >> 32
    total ^= total >> 16
    return (total ^ total >> 8) & 0xFF


@inlined
def fletcher16_span(data: Vector, start: int, end: int, modulus: int) -> int:
    low = high = 0
    for block in range(start, end, 1 << 16):
        for at in range(block, min(end, block + (1 << 16))):
            low += load_byte(data, at)
            high += low
        low, high = low % modulus, high % modulus
    return high << 8 | low


@inlined
def fletcher32_span(data: Vector, start: int, end: int, big: bool) -> int:
    low = high = 0
    for block in range(start, end, 1 << 16):
        for at in range(block, min(end, block + (1 << 16)), 2):
            first, second = (
                load_byte(data, at),
                load_byte(data, at + 1) * (at + 1 < end),
            )
            low += first << 8 | second if big else second << 8 | first
            high += low
        low, high = low % 65535, high % 65535
    return high << 16 | low


def crc_tables(bits: int, polynomial: int, init: int, reflect: bool) -> Vector:
    """Eight tables, to take a word at a time, and then the register's first value."""
    tables = [np.array(crc_table(bits, polynomial, reflect), np.uint32)]
    for _ in range(7):
        tables.append(tables[0][tables[-1] & 255] ^ tables[-1] >> 8)
    start = (reflected if reflect else swapped_bytes)(init, bits)
    return np.concatenate([*tables, np.array([start], np.uint32)])


@inlined
def crc_span(
    data: Vector, start: int, end: int, extra: int, tables: Vector, swapped: int
) -> int:
    """The byte `extra` follows the span, unless it is -1.

    `swapped` is the size of a register that is kept with its bytes swapped, else 0.
    """
    register = int(tables[2048]) + 0
    while start + 8 <= end:
        word = load_word(data, start) ^ register
        register = 0
        for i in range(8):
            register ^= tables[256 * (7 - i) + (word >> 8 * i & 255)]
        start += 8
    for at in range(start, end):
        register = tables[register & 255 ^ load_byte(data, at)] ^ register >> 8
    if extra >= 0:
        register = tables[register & 255 ^ extra] ^ register >> 8
    return shift_right(swap_word(register), 64 - 8 * swapped) if swapped else register
