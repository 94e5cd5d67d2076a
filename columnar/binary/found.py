"""The records that a scan found in one chunk, and the places of their values."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ..from_rows import array_from_values, count_escaped
from ..kernels import Vector, allocate, inlined, kernel

_MARKS_IN_A_PASS = 8
Chosen = frozenset[int]  # the places of columns in their table
Groups = tuple[Vector, list[int]]  # values sorted by key, and the bounds of each key's


class Places(NamedTuple):
    """Where a column's values lie: `offset` bytes after each of `at`."""

    data: Vector
    at: Vector
    offset: int
    size: int | Vector
    hole: int  # stands in `at` for an absent value; zeros lie there
    field: str  # under which `escaped` counts
    escaped: dict[str, int]


class Found:
    """`tape` holds the marks of records whose size varies: a level's number, then its marks."""

    def __init__(
        self,
        data: Vector,
        end: int,
        starts: Vector,
        kinds: Vector,
        tape: Vector,
        levels: Vector,
        heap: Vector,
        facts: tuple[int, int, dict[str, Any]],
    ) -> None:
        self.data, self.hole = data, end + 1
        self.starts, self._kinds = starts, kinds
        self.heap = heap
        self.origin, self._number, self.inputs = facts
        self.escaped: dict[str, int] = {}
        self._tape, self._levels = tape, levels
        self.by_kinds: Groups | None = None  # the starts
        # By kind, the data and hole in place of these, for records that have been copied.
        self.copies: dict[int, tuple[Vector, int]] = {}
        self._by_level: Groups | None = None
        self._passes: dict[tuple[int, int], Vector] = {}  # by level and first mark
        self._rows_by_kind: Groups | None = None
        self._whole: tuple[Found, int] | None = None  # of a part, with the part's kind

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def kinds(self) -> Vector:
        if self._whole is None:
            return self._kinds
        return np.full(len(self), self._whole[1], np.uint16)

    def places(self, field: str, at: Vector, offset: int, size: int | Vector) -> Places:
        return Places(self.data, at, offset, size, self.hole, field, self.escaped)

    def kept(self, field: str, spans: Vector) -> Places:
        """The places of a variable's bytes."""
        at, sizes = (spans >> 32).astype(np.int32), spans.astype(np.int32)
        return Places(self.heap, at, 0, sizes, -1, field, self.escaped)

    def numbers(self) -> Vector:
        return self.rows().astype(np.int64) + (self._number + 1)

    def offsets(self) -> Vector:
        return self.starts.astype(np.int64) + self.origin

    def present(self) -> list[int]:
        """The kinds that have records."""
        bounds = self._starts_by_kind()[1]
        return [kind for kind, end in enumerate(bounds[1:]) if end > bounds[kind]]

    def only(self, kind: int) -> Found:
        starts = _group(self._starts_by_kind(), kind)
        if len(starts) == len(self.starts) and not self.copies:
            return self
        part = object.__new__(Found)
        part.__dict__ = {**self.__dict__, "starts": starts, "_whole": (self, kind)}
        if kind in self.copies:
            part.data, part.hole = self.copies[kind]
        return part

    def _starts_by_kind(self) -> Groups:
        self.by_kinds = self.by_kinds or _grouped(self._kinds, self.starts)
        return self.by_kinds

    def rows(self) -> Vector:
        """The place of each record among all of the chunk."""
        if self._whole is None:
            return np.arange(len(self), dtype=np.int32)
        whole, kind = self._whole
        if whole._rows_by_kind is None:
            whole._rows_by_kind = _grouped(whole.kinds, whole.rows())
        return _group(whole._rows_by_kind, kind)

    def mark(self, level: int, index: int, dtype: Any = np.int32) -> Vector:
        if dtype is not np.int32:
            return self._marks(level, index, 1, dtype)[0]  # type: ignore[no-any-return]
        # Neighbours share the tape's cache lines, so one pass takes several.
        first = index - index % _MARKS_IN_A_PASS
        if (level, first) not in self._passes:
            count = min(int(self._levels[level]) - first, _MARKS_IN_A_PASS)
            self._passes[level, first] = self._marks(level, first, count, dtype)
        return self._passes[level, first][index - first]  # type: ignore[no-any-return]

    def _marks(self, level: int, first: int, count: int, dtype: Any) -> Vector:
        """A row for each."""
        if len(self._levels) == 1:
            entries = np.arange(0, len(self._tape), 1 + self._levels[0], dtype=np.int32)
        else:
            whole = self._whole[0] if self._whole else self
            whole._by_level = whole._by_level or _tape_entries(self._tape, self._levels)
            entries = _group(whole._by_level, level)
        out = allocate(count * len(entries), dtype).reshape(count, len(entries))
        _take(self._tape[1 + first :], entries, out)
        return out

    def place(self, shifts: Vector) -> Vector:
        """Each record's start plus its kind's shift, or the hole where that is negative."""
        at = allocate(len(self), np.int32)
        _place(self.starts, self.kinds, shifts, self.hole, at)
        return at

    def by_kind(self, table: Vector) -> Vector:
        return table.take(self.kinds)

    def constant(
        self, field: str, values: dict[int, Any], default: Any, type: pa.DataType
    ) -> pa.Array:
        """A column that has one value for each kind."""
        kinds = range(int(self.kinds.max(initial=0)) + 1)
        each = array_from_values(
            [values.get(kind, default) for kind in kinds], type, field, {}
        )
        column = each.take(number_array(self.kinds, pa.uint16()))
        for kind, value in values.items():
            if isinstance(value, str) and kind in kinds and value != each[kind].as_py():
                count_escaped(self.escaped, field, len(self.only(kind)))
        return column

    def merge(
        self, parts: dict[int, pa.Array], default: Any, type: pa.DataType
    ) -> pa.Array:
        """A column from one array for each kind that feeds it."""
        for part in parts.values():
            if len(part) == len(self):
                return part
        rows = np.zeros(len(self), np.int32)
        first = 1
        for kind, part in parts.items():
            rows[self.only(kind).rows()] = np.arange(
                first, first + len(part), dtype=np.int32
            )
            first += len(part)
        whole = pa.concat_arrays(
            [array_from_values([default], type, "", {}), *parts.values()]
        )
        return whole.take(number_array(rows, pa.int32()))


def number_array(values: Vector, type: pa.DataType) -> pa.Array:
    """`values` has the type's bits, a row each."""
    return pa.Array.from_buffers(type, len(values), [None, pa.py_buffer(values)], 0)


def kind_table(values: dict[int, int], kinds: int, default: int) -> Vector:
    return np.array([values.get(kind, default) for kind in range(kinds)], np.int32)


@inlined
def note_run(
    starts: Vector, kinds: Vector, count: int, pos: int, size: int, kind: int
) -> None:
    """For records of one size and kind that follow each other."""
    for i in range(count):
        starts[i], kinds[i] = pos + i * size, kind


def _grouped(keys: Vector, values: Vector) -> Groups:
    order = allocate(len(keys), np.int32)
    ends = np.zeros(int(keys.max(initial=0)) + 2, np.int64)
    _sort_rows(keys, values, order, ends)
    return order, [0, *ends[:-1].tolist()]


def _group(groups: Groups, key: int) -> Vector:
    order, bounds = groups
    return order[bounds[key] : bounds[key + 1]] if key + 1 < len(bounds) else order[:0]


def _tape_entries(tape: Vector, widths: Vector) -> Groups:
    """Where each level's entries start."""
    entries, levels = allocate(len(tape), np.int32), allocate(len(tape), np.uint16)
    count = _index_tape(tape, widths, entries, levels)
    return _grouped(levels[:count], entries)


@kernel
def _take(values: Vector, indexes: Vector, out: Vector) -> None:
    for i in range(len(indexes)):
        for row in range(len(out)):
            out[row, i] = values[np.uint32(indexes[i] + row)]


@kernel
def _sort_rows(keys: Vector, values: Vector, order: Vector, bounds: Vector) -> None:
    for i in range(len(keys)):
        bounds[keys[i] + 1] += 1
    for key in range(1, len(bounds)):
        bounds[key] += bounds[key - 1]
    for i in range(len(keys)):
        order[np.uint64(bounds[keys[i]])] = values[i]
        bounds[keys[i]] += 1


@kernel
def _index_tape(tape: Vector, widths: Vector, entries: Vector, levels: Vector) -> int:
    at = count = 0
    while at < len(tape):
        entries[count], levels[count] = at, tape[at]
        at += 1 + widths[tape[at]]
        count += 1
    return count


@kernel
def _place(
    starts: Vector, kinds: Vector, shifts: Vector, hole: int, at: Vector
) -> None:
    for i in range(len(at)):
        shift = shifts[kinds[i]]
        absent = shift >> 31
        at[i] = (starts[i] + shift) & ~absent | hole & absent
