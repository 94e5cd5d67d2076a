"""Join Parquet files of one schema into one, without decoding their pages.

pyarrow encodes a file on one core, so each row group is encoded as a file of its own, which
is 1.7 times as fast on two cores. Joining them moves the pages, and the footer's offsets must follow. The footer is in Thrift's
compact protocol; the numbers of its fields are those of `parquet.thrift`.
"""

from __future__ import annotations

import io
from typing import IO, Any

MAGIC = b"PAR1"

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST = range(1, 10)
_STRUCT = 12
_FIXED_SIZES = {_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}

# By field number, [type, value]. A list's value is [type of its items, items].
Struct = dict[int, list[Any]]

_FILE_ROWS, _FILE_GROUPS = 3, 4
_GROUP_CHUNKS, _GROUP_OFFSETS, _GROUP_ORDINAL = 1, (5,), 7
_CHUNK_COLUMN, _CHUNK_OFFSETS, _CHUNK_PAGE_INDEX = 3, (2,), {4, 5, 6, 7}
_COLUMN_OFFSETS = (9, 10, 11, 14)


class JoinedParquet:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._written = 0  # after the magic number
        self._footer: Struct = {}
        self._rows = 0
        self._groups: list[bytes] = []  # encoded: small, however long the file grows

    def add(self, part: memoryview) -> None:
        if not self._footer:
            self._file.write(MAGIC)
        start = len(part) - 8 - int.from_bytes(part[-8:-4], "little")
        self._footer = _read(io.BytesIO(part[start:]), _STRUCT)
        self._rows += self._footer[_FILE_ROWS][1]
        for group in self._footer[_FILE_GROUPS][1][1]:
            group.pop(_GROUP_ORDINAL, None)  # only encryption needs it
            self._shift(group, _GROUP_OFFSETS)
            for chunk in group[_GROUP_CHUNKS][1][1]:
                if not _CHUNK_PAGE_INDEX.isdisjoint(chunk):
                    raise ValueError("a page index holds offsets that we cannot move")
                self._shift(chunk, _CHUNK_OFFSETS)
                self._shift(chunk[_CHUNK_COLUMN][1], _COLUMN_OFFSETS)
            self._groups.append(_encode(group, _STRUCT))
        self._file.write(part[len(MAGIC) : start])
        self._written += start - len(MAGIC)

    def _shift(self, struct: Struct, offsets: tuple[int, ...]) -> None:
        for number in offsets:
            if number in struct and struct[number][1] > 0:  # 0 stands for none
                struct[number][1] += self._written

    def finish(self) -> None:
        """At least one part, which may have no rows, must have been added."""
        self._footer[_FILE_ROWS][1] = self._rows
        self._footer[_FILE_GROUPS][1] = [_STRUCT, self._groups]
        footer = _encode(self._footer, _STRUCT)
        self._file.write(footer + len(footer).to_bytes(4, "little") + MAGIC)


def _read_varint(source: io.BytesIO) -> int:
    value = shift = 0
    while (byte := source.read(1)[0]) & 128:
        value |= (byte & 127) << shift
        shift += 7
    return value | byte << shift


def _read(source: io.BytesIO, type: int) -> Any:
    if type in (_I16, _I32, _I64):
        zigzag = _read_varint(source)
        return zigzag >> 1 ^ -(zigzag & 1)
    if type == _BINARY:
        return source.read(_read_varint(source))
    if type == _LIST:
        count, item = divmod(source.read(1)[0], 16)
        count = _read_varint(source) if count == 15 else count
        return [item, [_read(source, item) for _ in range(count)]]
    if type != _STRUCT:
        return source.read(_FIXED_SIZES[type])
    struct: Struct = {}
    number = 0
    while head := source.read(1)[0]:
        step, member = divmod(head, 16)
        number = number + step if step else _read(source, _I16)
        struct[number] = [member, b"" if member <= _FALSE else _read(source, member)]
    return struct


def _varint(value: int) -> bytes:
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes((*out, value))


def _encode(value: Any, type: int) -> bytes:
    if isinstance(value, bytes):
        return _varint(len(value)) + value if type == _BINARY else value
    if isinstance(value, int):
        return _varint(value << 1 ^ value >> 63)
    if type == _LIST:
        item, items = value
        head = bytes([min(len(items), 15) << 4 | item])
        count = _varint(len(items)) if len(items) >= 15 else b""
        return head + count + b"".join(_encode(it, item) for it in items)
    out, last = bytearray(), 0
    for number, (member, content) in value.items():
        if 0 < number - last <= 15:
            out.append(number - last << 4 | member)
        else:
            out += bytes([member]) + _encode(number, _I16)
        out += _encode(content, member)
        last = number
    return bytes(out) + b"\0"
