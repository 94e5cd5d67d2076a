"""Reports of input that gave no record."""

from __future__ import annotations

from typing import Any, NamedTuple

HEAD_BYTES = 64
MOST_SUSPECTS = 1 << 16  # which bounds what a reader must hold back


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Drop(NamedTuple):
    """Bytes that gave no record. The length is 0 where something is missing instead."""

    offset: int  # from the start of the input, after decompression
    length: int
    reason: str  # a stable code
    head: bytes  # the leading bytes
    message: str = ""
    previous: str | None = None  # the structure before
    line: int | None = None  # text formats only, from 1
    column: int | None = None
    field: str | None = None
    suspects: range = range(0)  # the numbers of earlier records that may be false

    def __str__(self) -> str:
        place, sample = f"offset {self.offset}", self.head[:16].hex(" ")
        if self.line is not None:
            column = f", column {self.column}" if self.column else ""
            place, sample = f"line {self.line}{column}", repr(self.head)[1:]
        text = f"{place}: {self.message or self.reason}"
        if self.length:
            unit = "byte" if self.length == 1 else "bytes"
            text += f"; dropped {self.length} {unit}: {sample}"
        if len(self.suspects) > 1:
            text += f" (records {self.suspects[0]} to {self.suspects[-1]} are suspect)"
        elif self.suspects:
            text += f" (record {self.suspects[0]} is suspect)"
        return printable(text)


class DataError(ValueError):
    """Input was dropped. Every good record has been delivered."""

    def __init__(self, message: str, drops: tuple[Drop, ...] = ()) -> None:
        super().__init__(message)
        self.drops = drops  # the first hundred
        self.tables: dict[str, Any] = {}  # the good rows, when `tables` raises


class DropLog:
    """Keeps the first drops and counts all, for the error at the end of the input."""

    def __init__(self) -> None:
        self.first: list[Drop] = []
        self.count = self.bytes = 0

    def __call__(self, drop: Drop) -> None:
        self.count += 1
        self.bytes += drop.length
        if len(self.first) < 100:
            self.first.append(drop)

    def raise_any(self) -> None:
        if self.count:
            total = f"{self.count} drops, {self.bytes} bytes; the first at "
            message = f"{total if self.count > 1 else ''}{self.first[0]}"
            raise DataError(message, tuple(self.first))
