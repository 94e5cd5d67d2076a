"""Lists of integers that do not keep to bytes. Any 32 of them fill whole bytes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from operator import lshift
from typing import Literal

_GROUP = 32


def _shifts(width: int, big: bool) -> range:
    shifts = range(0, _GROUP * width, width)
    return shifts[::-1] if big else shifts


def bits_unpacker(
    width: int, signed: bool, big: bool
) -> Callable[[bytes, int, int], list[int]]:
    """What it makes takes the data, the list's start and its count."""
    order: Literal["big", "little"] = "big" if big else "little"
    shifts, size = [*_shifts(width, big)], _GROUP * width // 8
    mask, sign = (1 << width) - 1, 1 << width - 1

    def unpack(data: bytes, start: int, count: int) -> list[int]:
        items: list[int] = []
        for at in range(start, start + (count * width + 7) // 8, size):
            word = int.from_bytes(data[at : at + size].ljust(size, b"\0"), order)
            items += [word >> shift & mask for shift in shifts[: count - len(items)]]
        return [(it ^ sign) - sign for it in items] if signed else items

    return unpack


def bits_packer(width: int, big: bool) -> Callable[[Iterable[int]], bytes]:
    order: Literal["big", "little"] = "big" if big else "little"
    shifts, size, mask = _shifts(width, big), _GROUP * width // 8, (1 << width) - 1

    def pack(numbers: Iterable[int]) -> bytes:
        items = [it & mask for it in numbers]
        groups = (items[at : at + _GROUP] for at in range(0, len(items), _GROUP))
        words = (sum(map(lshift, it, shifts)).to_bytes(size, order) for it in groups)
        return b"".join(words)[: (len(items) * width + 7) // 8]

    return pack
