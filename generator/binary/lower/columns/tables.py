"""Lower each table: a column from what feeds it in each structure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import assert_never

from .... import types
from ....records import Table
from ...columns import (
    ByKind,
    Column,
    Columns,
    Counted,
    Defaulted,
    Fixed,
    Merged,
    Noted,
    Places,
    Spelled,
    Starts,
)
from ...expressions import Cell, domain
from ...fields.codec import Codec
from ...fields.orders import Switched
from ...fields.text import Blob, Text
from ...plan.layout import Slot
from ...plan.records import Plan, Record
from ...read.mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromRecord,
    FromVariable,
    Source,
    as_text,
)
from .needs import Needs, Passes
from .values import Values, scalar


def lower_columns(plan: Plan) -> Columns:
    needs = Needs(plan)
    tables = {table: [*_Table(plan, needs, table).columns()] for table in plan.tables}
    return Columns(tables, needs.notes, needs.levels, needs.has_holes)


class _Table:
    def __init__(self, plan: Plan, needs: Needs, table: Table) -> None:
        self._plan, self._needs, self._members = plan, needs, table.type.members
        self._records = [it for it in plan.records if it.table is table]
        sizes = (it.structure.min_size for it in self._records)
        self._passes = Passes(needs, min(sizes, default=0))

    def columns(self) -> Iterator[Column]:
        for index, member in enumerate(self._members):
            self._passes.column, self._passes.field = index, member.name
            sources = {it: fed for it in self._records if (fed := it.sources[index])}
            yield self._column(sources, member.type)

    def _column(self, sources: dict[Record, Source], type: types.Type) -> Column:
        fixed = {
            record: it
            for record, it in sources.items()
            if isinstance(it, FromConstant | FromInput)
        }
        if len(fixed) == len(sources):
            return Fixed(Starts(), fixed, type)
        record, first = next(iter(sources.items()))
        all_fed = len(sources) == len(self._records)
        is_fact = isinstance(first, FromRecord) and len(set(sources.values())) == 1
        if all_fed and (len(sources) == 1 or is_fact):
            return self._source(record, first, Starts(), type)
        if slots := _alike_slots(sources):
            return self._together(slots, all_fed, as_text(first, type), type)
        parts = {
            record: self._source(record, it, Starts(record), type)
            for record, it in sources.items()
        }
        return Merged(parts, type)

    def _source(
        self, record: Record, source: Source, starts: Starts, type: types.Type
    ) -> Column:
        match source:
            case FromConstant() | FromInput():
                return Fixed(starts, {record: source}, type)
            case FromField(path):
                values = Values(self._needs, self._passes, record, starts, {0: starts})
                column = values.column(record.layout.nodes[path])
            case FromVariable(variable):
                cell = Cell(self._plan.cell(variable))
                words = self._needs.mark(record, None, cell, is_wide=True)
                column = Noted(
                    variable.codec, words, domain(variable), is_variable=True
                )
            case FromRecord(fact):
                column = Counted(starts, fact)
            case _:
                assert_never(source)
        return Spelled(column) if as_text(source, type) else column

    def _together(
        self, slots: dict[int, Slot], all_fed: bool, spelled: bool, type: types.Type
    ) -> Column:
        """One pass for all kinds."""
        codec = next(iter(slots.values())).codec
        offset = min(it.offset for it in slots.values())
        shifts = {kind: it.offset - offset for kind, it in slots.items()}
        sizes = {kind: it.codec.storage.size for kind, it in slots.items()}
        by_kind = ByKind("shifts", tuple(shifts.items()), has_gaps=not all_fed)
        places = Places(Starts(), offset, codec.storage.size)
        if not all_fed or any(shifts.values()):
            places = replace(places, shifts=by_kind)
        if len(set(sizes.values())) > 1:
            places = replace(places, size=ByKind("sizes", tuple(sizes.items())))
        column = scalar(self._needs, codec, places, self._passes.plain)
        column = Spelled(column) if spelled else column
        zeros_do = codec.storage.zero_is_default and not (
            codec.meaning or spelled or isinstance(type, types.Optional)
        )
        return column if all_fed or zeros_do else Defaulted(by_kind, column, type)


def _alike_slots(sources: dict[Record, Source]) -> dict[int, Slot]:
    """By kind, if each has the same sort of value at a fixed offset, and none can be bad."""
    slots = {}
    for record, source in sources.items():
        it = record.layout.nodes[source.path] if isinstance(source, FromField) else None
        if not isinstance(it, Slot) or it.anchor or it in record.nulls.by_node:
            return {}
        slots[record.kind] = it
    first, *others = {_without_size(it.codec) for it in slots.values()}
    return {} if others or isinstance(first.storage, Switched) else slots


def _without_size(codec: Codec) -> Codec:
    if isinstance(codec.storage, Text | Blob) and not codec.null_fills:
        return replace(codec, storage=replace(codec.storage, size=1))
    return codec
