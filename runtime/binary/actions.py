"""What the actions `<store index>` and `<drop>` need."""

from __future__ import annotations


def with_entry(table: bytes, index: int, value: int) -> bytes:
    return table[:index] + bytes([value]) + table[index + 1 :]
