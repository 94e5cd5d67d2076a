"""From the items of a record to its fields, and to a structure for each of its groups."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from ...diagnostics import Report
from ...names import Namespace
from ..options import ImportOptions
from ..source import SchemaProblem, collecting, malformed, unsupported
from ..writer import Node, filler, node
from .conditions import When, as_cases, translated
from .items import Area, Item
from .names import Names, shown_views

_MOST_VALUES_SHOWN = 20


def varies(item: Item) -> bool:
    return any(it.depends for it in item.walk())


class Structures:
    """Those of the groups, which the records of a document share."""

    def __init__(self) -> None:
        self.names = Namespace()
        self.nodes: dict[Item, Node] = {}


class Fields:
    """Of one record."""

    def __init__(
        self,
        names: Names,
        whens: dict[Item, When],
        structures: Structures,
        options: ImportOptions,
        report: Report,
    ) -> None:
        self._names, self._whens, self._structures = names, whens, structures
        self._options, self._report = options, report
        self._counters: dict[Item, Item] = {}
        for table in (it for it in names.order if it.depends):
            with collecting(report):
                self._counters[table] = self._counter(table)
        self._counting = set(self._counters.values())
        self._occurs = options.occurs or self._usual_occurs()

    def read(self) -> list[Node]:
        record = self._names.record
        fields = self._members(record, self._options.has_rdw)
        for alias in record.aliases:
            with collecting(self._report):
                fields += self._alias(alias)
        return fields

    def _counter(self, table: Item) -> Item:
        assert table.occurs
        names = self._names
        counter = names.find(table.occurs.depending, table, table.at)
        if names.order.get(counter, len(names.order)) >= names.order[table]:
            raise unsupported("a table whose count does not come before it", table.at)
        names.path(counter, table, table.at)
        if counter.form.get("scale") or counter.form["type"] == "rstring":
            raise malformed(f"the count `{counter.name}` is no integer", table.at)
        return counter

    def _usual_occurs(self) -> str:
        if self._options.has_rdw:
            return "unpadded"
        for table in self._counters:
            line = self._names.lines[table]
            is_last = all(it in up.areas[-1].views for up, it in pairwise(line))
            if not is_last or any(it.occurs for it in line[:-1]):
                message = (
                    f"what follows `{table.title}` may or may not move with its count"
                )
                help = (
                    "give `--occurs padded` if each table takes its greatest size, `shifted` if "
                    "the record is padded at its end (z/OS), or `unpadded` if nothing is"
                )
                raise SchemaProblem("ambiguous-schema", message, table.at, help)
        return "padded"

    def _members(self, group: Item, is_last: bool) -> list[Node]:
        """`is_last`: the record's length says where the group ends."""
        fields: list[Node] = []
        for area in group.areas:
            with collecting(self._report):
                fields += self._area(area, is_last and area is group.areas[-1])
        return fields

    def _area(self, area: Area, is_last: bool) -> Iterator[Node]:
        first = area.views[0]
        if len(area.views) > 1 and shown_views(area):
            yield self._overlay(area, is_last)
        elif len(area.views) > 1 or not (first.has_data or varies(first)):
            yield filler(area.size, first.at, description=first.comment)
        elif first.has_data:
            yield self._field("field", first, is_last)
            if first.occurs and first.depends and self._occurs == "padded":
                unused = f"({first.occurs.most} - {self._count(first)}) * {first.size}"
                yield filler(unused, first.at)
        elif self._occurs == "padded":
            yield filler(area.size, first.at, description=first.comment)
        else:
            raise unsupported(
                "a table of FILLER that varies", first.at, "name its items"
            )

    def _field(self, tag: str, item: Item, is_last: bool) -> Node:
        field = node(tag, item.at, name=self._names.labels[item])
        if item.areas:
            is_last = is_last and not item.occurs
            field.set(structure=self._structure(item, is_last))
            if is_last and self._takes_rest(item):
                field.set(size="rest", max=item.size)
        else:
            field.set(**item.form)
            if item in self._counting:
                field.set(nullFill=None)
            elif self._options.bad == "null" and item.form.get("nullFill"):
                field.set(bad="null")
        if item.occurs and item.depends:
            count = self._count(item)
            field.set(count=count, min=item.occurs.least or None, max=item.occurs.most)
        elif item.occurs:
            field.set(count=item.occurs.most)
        return field.set(description=_description(item))

    def _structure(self, group: Item, is_last: bool) -> str:
        known = self._structures.nodes
        if group not in known:
            name = self._structures.names.take(group.title)
            known[group] = node("structure", group.at, name=name)
            known[group].children = self._members(group, is_last)
        return str(known[group].attributes["name"])

    def _count(self, table: Item) -> str:
        counter = self._counters.get(table)  # or its problem has been reported
        return self._names.path(counter, table, table.at) if counter else "0"

    def _is_uneven(self, area: Area) -> bool:
        sizes = {it.extent for it in area.views}
        return len(area.views) > 1 and (len(sizes) > 1 or any(map(varies, area.views)))

    def _takes_rest(self, group: Item) -> bool:
        last = group.areas[-1]
        only = last.views[0]
        if len(last.views) > 1:
            return self._is_uneven(last) and bool(shown_views(last))
        return bool(
            only.areas and only.has_data and not only.occurs
        ) and self._takes_rest(only)

    def _overlay(self, area: Area, is_last: bool) -> Node:
        views, at = shown_views(area), area.views[0].at
        field = node(
            "field", at, name=self._names.labels[area], switch=None, size=area.size
        )
        if is_last and self._is_uneven(area):
            field.set(size="rest", max=area.size)
        elif self._occurs != "padded" and any(map(varies, area.views)):
            what = (
                "a table that varies in REDEFINES, unless it ends a record with an RDW"
            )
            raise unsupported(what, at)
        tests = {
            it: translated(self._whens[it], it, self._names, self._options.encoding)
            for it in views
            if it in self._whens
        }
        if len(tests) == len(views):
            switch, values = as_cases(list(tests.values()))
            for view, value in zip(views, values):
                field.children.append(self._field("case", view, False).set(value=value))
            return field.set(switch=switch)
        chosen = " or ".join(
            f"({it})" if len(tests) > 1 else it for it in tests.values()
        )
        for view in views:
            part = self._field("view", view, False)
            if view in tests:
                part.set(when=tests[view])
            else:
                part.set(when=f"not ({chosen})" if tests else None, bad="null")
            field.children.append(part)
        return field

    def _alias(self, alias: Item) -> Iterator[Node]:
        names, record = self._names, self._names.record
        first, *last = (names.find(it, record, alias.at) for it in alias.renames)
        if last or not first.is_operand:
            message = (
                f"`{alias.name}` gives no field: its bytes are in those that it renames"
            )
            self._report.warning("unused-part", message, alias.at)
            return
        value, name = names.path(first, record, alias.at), names.labels[alias]
        yield node("field", alias.at, name=name, value=value, description=alias.comment)


def _description(item: Item) -> str:
    def values(condition: Item) -> str:
        each = [a if a == b else f"{a} to {b}" for a, b in condition.values]
        more = " and more" if len(each) > _MOST_VALUES_SHOWN else ""
        return ", ".join(each[:_MOST_VALUES_SHOWN]) + more

    named = "; ".join(f"{it.name}: {values(it)}" for it in item.conditions)
    return (
        f"{item.comment} ({named})" if item.comment and named else item.comment or named
    )
