"""Keyed stores. A version is a folder that never changes, and that all chains map into memory."""

from __future__ import annotations

import re
from collections.abc import Sequence
from copy import deepcopy
from decimal import Decimal
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import kernels
from ..arrays import Vector, as_array, inferred, select, to_arrow, to_records
from ..disk import sync
from ..errors import BadFile
from ..keys import as_text, by_value, hash_columns, hash_values, plain

PADDED = {b"padded": b"true"}  # on a column in which trailing spaces do not count


def _filler(field: pa.Field) -> str | None:
    """The end of a text that does not count as such a key. The pattern's group stays."""
    if pa.types.is_decimal(field.type):
        return r"\.0*$|(\.[0-9]*[1-9])0+$"
    return "() +$" if field.metadata == PADDED else None


def _key_part(array: pa.Array, field: pa.Field) -> pa.Array:
    """Values for that part of a key, so that equal ones have equal texts."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    # The unit of these shapes their text.
    for is_kind in pa.types.is_time, pa.types.is_duration:
        if is_kind(array.type) and is_kind(field.type):
            alike = array.cast(field.type, safe=False)
            return pc.if_else(pc.equal(alike.cast(array.type), array), alike, None)
    if pa.types.is_decimal(array.type):
        return by_value(array)
    if (filler := _filler(field)) and array.type in (pa.string(), pa.large_string()):
        return pc.replace_substring_regex(array, filler, r"\1")
    return array


class Lookup:
    """One version of one store. Keys count by their text: 42 finds "42", but not "042"."""

    def __init__(self, folder: Path) -> None:
        self.rows = pa.ipc.open_file(
            pa.memory_map(str(folder / "rows.arrow"))
        ).get_batch(0)
        labels = self.rows.schema.metadata
        self.key = tuple(labels[b"key"].decode().split("\0"))
        self._fields = [self.rows.field(name) for name in self.key]
        self._seed = bytes.fromhex(labels[b"seed"].decode())
        self._slots = np.asarray(np.load(folder / "slots.npy", mmap_mode="r"))
        self._values = self.rows.drop_columns(list(self.key)).replace_schema_metadata()
        is_nested = any(type.num_fields for type in self._values.schema.types)
        # A step may change what it gets.
        self._copy = deepcopy if is_nested else dict.copy
        self._recent = lru_cache(maxsize=1 << 16, typed=True)(self._get)

    def __len__(self) -> int:
        return len(self.rows)

    def join(self, batch: pa.RecordBatch, on: str | Sequence[str]) -> pa.RecordBatch:
        """`batch` with the values of the keys in its columns `on`. A miss gives nulls."""
        found = self.find(
            *(batch.column(name) for name in ([on] if isinstance(on, str) else on))
        )
        for field, column in zip(found.schema, found.columns):
            if field.name in batch.schema.names:
                raise BadFile(
                    f"the records have a column `{field.name}` already: use find()"
                )
            batch = batch.append_column(field, column)
        return batch

    def find(self, *keys: Any) -> pa.RecordBatch:
        """The values for an array of keys, or for an array for each part of the key."""
        rows = self._find_rows(keys)
        buffers = [to_arrow(rows >= 0).buffers()[1], pa.py_buffer(rows)]
        return self._values.take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))

    def contains(self, *keys: Any) -> pa.Array:
        return to_arrow(self._find_rows(keys) >= 0)

    def get(self, *key: Any) -> dict[str, Any] | None:
        """The values of one key."""
        values = self._recent(*key)
        return None if values is None else self._copy(values)

    def without(self, keys: pa.RecordBatch) -> pa.RecordBatch:
        """All rows but those with these keys."""
        rows = self._find_rows([keys.column(name) for name in self.key])
        kept = np.ones(len(self), np.bool_)
        kept[rows[rows >= 0]] = False
        return select(self.rows, kept)

    def _get(self, *key: Any) -> dict[str, Any] | None:
        self._check(key)
        texts = list(map(_key_text, key, self._fields))
        if None in texts:
            return None
        (row,) = _probe(self._slots, hash_values(self._seed, *texts))
        return None if row < 0 else to_records(self._values[row : row + 1])[0]

    def _find_rows(self, keys: Sequence[Any]) -> Vector:
        self._check(keys)
        parts = list(map(_key_part, map(as_array, keys), self._fields))
        hashes, present = hash_columns(self._seed, parts)
        return np.where(present, _probe(self._slots, hashes), -1)

    def _check(self, key: Sequence[Any]) -> None:
        if len(key) != len(self.key):
            raise BadFile(
                f"the look-up's key is ({', '.join(self.key)}), but {len(key)} values were given"
            )


def _key_text(part: Any, field: pa.Field) -> Any:
    """Bytes, or None."""
    if type(part) is str:
        filler = _filler(field)
        return (re.sub(filler, r"\1", part) if filler else part).encode()
    if type(part) is int or isinstance(
        part, Decimal | UUID | IPv4Address | IPv6Address
    ):
        return plain(part).encode()
    return as_text(_key_part(inferred([part]), field))[0].as_py()


def _probe(slots: Vector, hashes: Vector) -> Vector:
    rows = np.empty(len(hashes), np.int64)
    kernels.probe(slots, hashes, rows)
    return rows


def _index(hashes: Vector) -> Vector:
    slots = np.zeros((1 << (len(hashes) * 3 // 2).bit_length(), 3), np.uint64)
    kernels.insert(slots, hashes)
    slots.flags.writeable = False
    return slots


_opened: dict[Path, Lookup] = {}


def open_lookups(versions: dict[str, Path]) -> dict[str, Lookup]:
    """This process keeps the latest ones open."""
    global _opened
    known = _opened
    _opened = now = {
        f: known[f] if f in known else Lookup(f) for f in versions.values()
    }
    return {name: now[folder] for name, folder in versions.items()}


def save_lookup(
    folder: Path, rows: pa.RecordBatch, key: Sequence[str], seed: bytes
) -> int:
    """Of rows with the same key, the last stays. Returns how many stay."""
    parts = [_key_part(rows.column(name), rows.field(name)) for name in key]
    hashes, _ = hash_columns(seed, parts)
    slots = _index(hashes)
    latest = _probe(slots, hashes) == np.arange(len(rows))
    if not latest.all():
        rows, slots = select(rows, latest), _index(hashes[latest])
    labels = {"key": "\0".join(key), "seed": seed.hex()}
    schema = pa.schema([field.with_nullable(True) for field in rows.schema], labels)
    with (
        (folder / "rows.arrow").open("wb") as file,
        pa.ipc.new_file(file, schema) as writer,
    ):
        writer.write_batch(pa.RecordBatch.from_arrays(rows.columns, schema=schema))
    with (folder / "slots.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, np.lib.format.header_data_from_array_1_0(slots)
        )
        file.write(slots.data)  # np.save would not say why a write failed
    for path in (folder / "rows.arrow", folder / "slots.npy", folder, folder.parent):
        sync(path)
    return len(rows)
