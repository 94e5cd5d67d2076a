"""What the items of a record are called in its definition, and how expressions reach them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ...diagnostics import Location, suggest
from ...names import Namespace, identifiers
from ..source import SchemaProblem, malformed
from .items import Area, Item, Reference


def shown_views(area: Area) -> list[Item]:
    return [it for it in area.views if it.has_data]


class Names:
    """Of one record."""

    def __init__(self, record: Item, taken: tuple[str, ...] = ()) -> None:
        """`taken` has the names of the fields that come before the record's own."""
        self.record = record
        self.labels: dict[Item | Area, str] = {}
        self.lines: dict[Item, tuple[Item, ...]] = {record: (record,)}  # outer first
        self.order = {it: number for number, it in enumerate(record.walk())}
        self._steps: dict[Item, str] = {}  # from its group, in Python's spelling
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        for group in self.order:
            self._name_members(group, taken if group is record else ())

    def _name_members(self, group: Item, taken: tuple[str, ...]) -> None:
        areas = [it for it in group.areas if shown_views(it)]
        wanted: dict[Item | Area, str] = {
            it if len(it.views) > 1 else it.views[0]: _wanted(it) for it in areas
        }
        spelled = self._label(wanted | {it: it.name for it in group.aliases}, taken)
        for area in areas:
            if len(area.views) == 1:
                self._steps[area.views[0]] = spelled[area.views[0]]
                continue
            inner = self._label({it: it.title for it in shown_views(area)}, ())
            for view in shown_views(area):
                self._steps[view] = f"{spelled[area]}.{inner[view]}"
        for it in (*(v for area in group.areas for v in area.views), *group.conditions):
            self.lines[it] = (*self.lines[group], it)
            self._by_name[name_key(it.name)].append(it)

    def _label(
        self, wanted: dict[Item | Area, str], taken: tuple[str, ...]
    ) -> dict[Item | Area, str]:
        space = Namespace(taken)
        labels = {part: space.take(name) for part, name in wanted.items()}
        self.labels |= labels
        return dict(zip(labels, identifiers([*taken, *labels.values()])[len(taken) :]))

    def matches(self, reference: Reference) -> Iterator[Item]:
        name, *qualifiers = map(name_key, reference)
        for it in self._by_name.get(name, ()):
            outwards = (name_key(group.name) for group in self.lines[it][-2::-1])
            if all(qualifier in outwards for qualifier in qualifiers):
                yield it

    def find(self, reference: Reference, user: Item, at: Location) -> Item:
        """Of several, the one that shares the most groups with `user`."""
        found = {it: self._shared(it, user) for it in self.matches(reference)}
        if not found:
            message = f"`{self.record.title}` has no item `{' OF '.join(reference)}`"
            help = suggest(reference[0], (it.name for it in self.lines if it.name), 0)
            raise SchemaProblem("unknown-name", message, at, help)
        most = max(found.values())
        # A nearer one must not pass for the one that is right in the group that is named.
        named = [name_key(it) for it in reference[1:2]]
        own = {it for it in found if [name_key(self.lines[it][-2].name)] == named}
        nearest = [it for it, shared in found.items() if shared == most]
        first, *others = nearest + [
            it for it in found if it in own and own.isdisjoint(nearest)
        ]
        if others:
            message = f"`{reference[0]}` is both at {first.at} and at {others[0].at}"
            raise malformed(message, at, "name its group too, or rename one")
        return first

    def _shared(self, one: Item, other: Item) -> int:
        return sum(a is b for a, b in zip(self.lines[one], self.lines[other]))

    def path(self, target: Item, user: Item, at: Location) -> str:
        """How an expression on the field of `user` names `target`."""
        steps = self.lines[target][self._shared(target, user) :]
        if target.areas or not target.name or not steps:
            message = (
                f"`{target.title}` is a group or FILLER, so it has no value to test"
            )
            raise SchemaProblem(
                "unusable-field", message, at, "name an elementary item"
            )
        if any(it.occurs for it in steps):
            message = f"`{target.name}` is in a table, so it has no one value"
            raise SchemaProblem("unusable-field", message, at)
        return ".".join(self._steps[it] for it in steps)


def _wanted(area: Area) -> str:
    return area.views[0].title + ("-VIEWS" if len(area.views) > 1 else "")


def name_key(name: str) -> str:
    """Equal for the spellings of one name."""
    return name.upper().replace("_", "-")
