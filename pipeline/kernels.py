"""The Numba kernels: SipHash-2-4 with 128 bits of output, and the look-ups' hash table."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..columnar.kernels import inlined, kernel

U = np.uint64


@inlined
def _rotate(word: Any, bits: int) -> Any:
    return (word << U(bits)) | (word >> U(64 - bits))


@inlined
def _two_rounds(a: Any, b: Any, c: Any, d: Any) -> Any:
    for _ in range(2):
        a += b
        c += d
        b = _rotate(b, 13) ^ a
        d = _rotate(d, 16) ^ c
        c += b
        a = _rotate(a, 32) + d
        b = _rotate(b, 17) ^ c
        d = _rotate(d, 21) ^ a
        c = _rotate(c, 32)
    return a, b, c, d


@kernel
def absorb(hashes: Any, offsets: Any, data: Any) -> None:
    """Replace each row of `hashes` with the SipHash of its value, keyed by that row."""
    for row in range(len(hashes)):
        a = hashes[row, 0] ^ U(0x736F6D6570736575)
        b = hashes[row, 1] ^ U(0x646F72616E646F6D ^ 0xEE)
        c = hashes[row, 0] ^ U(0x6C7967656E657261)
        d = hashes[row, 1] ^ U(0x7465646279746573)
        start, end = offsets[row], offsets[row + 1]
        for at in range(start, end + 1, 8):
            word = U(0)
            if end - at >= 8:
                for i in range(8):
                    word |= U(data[U(at + i)]) << U(8 * i)
            else:
                word = U(end - start) << U(56)
                for i in range(end - at):
                    word |= U(data[U(at + i)]) << U(8 * i)
            a, b, c, d = _two_rounds(a, b, c, d ^ word)
            a ^= word
        a, b, c, d = _two_rounds(a, b, c ^ U(0xEE), d)
        a, b, c, d = _two_rounds(a, b, c, d)
        hashes[row, 0] = a ^ b ^ c ^ d
        a, b, c, d = _two_rounds(a, b ^ U(0xDD), c, d)
        a, b, c, d = _two_rounds(a, b, c, d)
        hashes[row, 1] = a ^ b ^ c ^ d


@inlined
def _slot(slots: Any, high: Any, low: Any) -> Any:
    """Where the key is, or would go. A slot is a key and its row plus one; 0 marks it free."""
    mask = U(len(slots) - 1)
    at = high & mask
    while slots[at, 2] and (slots[at, 0] != high or slots[at, 1] != low):
        at = (at + U(1)) & mask
    return at


@kernel
def insert(slots: Any, hashes: Any) -> None:
    """Of equal keys, the last row stays."""
    for row in range(len(hashes)):
        at = _slot(slots, hashes[row, 0], hashes[row, 1])
        slots[at, 0] = hashes[row, 0]
        slots[at, 1] = hashes[row, 1]
        slots[at, 2] = row + 1


@kernel
def probe(slots: Any, hashes: Any, rows: Any) -> None:
    """Set `rows` to each key's row, or to -1."""
    for i in range(len(hashes)):
        rows[i] = np.int64(slots[_slot(slots, hashes[i, 0], hashes[i, 1]), 2]) - 1
