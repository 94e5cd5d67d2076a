"""What differs between the two versions of one structure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from ...generator.canonical import Node, fingerprint
from ...generator.diagnostics import counted
from ..inspect.layout import Row
from .changes import Breaks, Change, data_if, described, readers_if, was
from .nodes import part, rewritten, same, without
from .wording import Path, Wording

# Those for which there is a rule.
STRUCTURE_PARTS = (
    *("name", "fields", "detected", "condition", "group"),
    *("actions", "fill", "length"),
)
_LIMITS = ("max", "skip_types", "skip_tails")


class _Field(NamedTuple):
    node: Node  # without its name, and a nested structure's name and fields
    row: Row
    nested: str | None  # the name of its structure

    @property
    def is_plain(self) -> bool:
        """Whether its size is fixed, and nothing but its own value can be bad."""
        others = without(self.node, "item", "count", "value", "lenient")
        return self.row.field.fixed and not others.parts


@dataclass
class Structure:
    node: Node
    wording: Wording
    sources: Mapping[str, Node | None]  # by attribute of the mapping
    has_classes: bool  # whether its records have its own form

    @property
    def name(self) -> str:
        return str(part(self.node, "name"))

    @cached_property
    def fields(self) -> dict[Path, _Field]:
        """All but filler of fixed size, which shows in the places of the others."""
        rows = {path: iter(it) for path, it in self.wording.rows.items()}
        found: dict[Path, _Field] = {}
        numbers = count(1)

        def visit(fields: Sequence[Node], scope: Path) -> None:
            for node in fields:
                path, item = (*scope, part(node, "name")), part(node, "item")
                nested = part(item, "name") if item and item.word == "Nested" else None
                own = without(node, "name")
                if nested:
                    own.parts["item"] = without(item, "name", "fields")
                field = _Field(own, next(rows[path]), nested)
                if path[-1]:
                    found[path] = field
                elif part(node, "records"):
                    found[(*scope, "<records>")] = field
                elif not (field.is_plain and _is_only_room(item)):
                    found[(*scope, f"<filler {next(numbers)}>")] = field
                if nested:
                    visit(part(item, "fields"), path)

        visit(part(self.node, "fields"), ())
        return found

    @property
    def condition(self) -> object:
        """What must hold for it to be detected: its group's terms and its own."""
        owners = part(self.node, "group"), self.node
        terms = [it for owner in owners for it in _terms(part(owner, "condition"))]
        return terms if self.wording.is_tested else "never"


def _is_only_room(item: Node) -> bool:
    storage = without(part(item, "storage"), "size", "first", "width", "result", "big")
    return not (without(item, "storage").parts or storage.parts)


def _terms(condition: Node | None) -> list[Node]:
    if condition is None:
        return []
    if without(condition, "terms").parts != {"op": "and"}:
        return [condition]
    return [it for term in part(condition, "terms") for it in _terms(term)]


def _is_filler(path: Path) -> bool:
    return path[-1].startswith("<filler ")


def _named(path: Path) -> str:
    return f"`{'.'.join(path)}`"


class Pair:
    def __init__(self, old: Structure, new: Structure, lasting: set[str]) -> None:
        """`lasting` has the variables of both sides."""
        self.old, self.new, self._lasting = old, new, lasting
        added = {
            (it.row.place, fingerprint(it.node)): path
            for path, it in new.fields.items()
            if path not in old.fields
        }
        self._renamed = {
            path: added.pop(shape)
            for path, it in old.fields.items()
            if path not in new.fields
            and (shape := (it.row.place, fingerprint(it.node))) in added
        }

    def _in_new_names(self, value: object, scope: Path = ()) -> Any:
        def rename(it: Node) -> Node:
            path = self._renamed.get((*scope, *part(it, "path", ())))
            if path and "path" in it.parts:
                return Node(it.word, it.parts | {"path": path[len(scope) :]})
            return it

        return rewritten(value, rename)

    @property
    def streams(self) -> tuple[str, ...]:
        """In which it is detected, before and after."""
        return tuple(part(it.node, "stream", "") for it in (self.old, self.new))

    @property
    def keeps_condition(self) -> bool:
        return same(self._in_new_names(self.old.condition), self.new.condition)

    def condition_change(self, breaks: Breaks) -> Iterator[Change]:
        conditions = self.old.condition, self.new.condition
        return self._changed("condition", *conditions, breaks=breaks)

    def _change(self, what: str, breaks: Breaks = "") -> Change:
        return Change(f"structure `{self.new.name}`", what, breaks)

    def _changed(
        self, name: str, old: object, new: object, *, breaks: Breaks = "data"
    ) -> Iterator[Change]:
        before, after = (it.wording.parts.get(name, "") for it in (self.old, self.new))
        for what in described(name, self._in_new_names(old), new, (before, after)):
            yield self._change(what, breaks)

    def changes(self) -> Iterator[Change]:
        """All but those of the condition."""
        nodes = self.old.node, self.new.node
        if self.old.name != self.new.name:
            yield self._change(f"was named `{self.old.name}`")
        yield from self._size_changes()
        yield from self._field_changes()
        yield from self._length_changes(*(part(it, "length") for it in nodes))
        yield from self._changed("fill", *(part(it, "fill") for it in nodes))
        yield from self._action_changes(*(part(it, "actions", []) for it in nodes))
        yield from self._source_changes()
        old, new = (without(it, *STRUCTURE_PARTS) for it in nodes)
        for rest, node in zip((old, new), nodes):
            if group := part(node, "group"):
                rest.parts.update(without(group, "name", "condition").parts)
        yield from self._changed("", old, new)

    def _size_changes(self) -> Iterator[Change]:
        old, new = self.old.wording, self.new.wording
        if (old.min_size, old.fixed) != (new.min_size, new.fixed):
            skips = part(part(self.new.node, "length"), "skip_tails")
            shrinks = new.fixed and old.fixed and new.min_size < old.min_size
            fits = skips and shrinks and not new.sums_end
            yield self._change(was("size", old.size, new.size), data_if(not fits))

    def _field_changes(self) -> Iterator[Change]:
        added = dict(self.new.fields)
        moved = []
        for path, old in self.old.fields.items():
            now = self._renamed.get(path, path)
            if new := added.pop(now, None):
                yield from self._kept_field_changes(path, now)
                if old.row.place != new.row.place:
                    moved.append((now, old.row.offset, new.row.offset))
            elif old.row.field.fixed:
                yield self._change(f"{_named(path)} is gone")
            else:
                yield self._change(
                    f"{_named(path)}, whose size varies, is gone", "data"
                )
        for path, before, after in moved[:1]:
            what = was(f"offset of {_named(path)}", before, after)
            if before == after:
                what = f"{_named(path)} has moved"
            if len(moved) > 1:
                what += f", and {counted(len(moved) - 1, 'later field')} moved too"
            yield self._change(what, "data")
        for path, new in added.items():
            what = f"{_named(path)} ({new.row.type}) is new at offset {new.row.offset}"
            if new.is_plain and not (
                _is_filler(path) or path in self.new.wording.checked
            ):
                yield self._change(what)
            else:
                yield self._change(f"{what}, where not all bytes will do", "data")

    def _kept_field_changes(self, path: Path, now: Path) -> Iterator[Change]:
        old, new, name = self.old.fields[path], self.new.fields[now], _named(now)
        if path != now and not _is_filler(now):
            yield self._change(f"{_named(path)} is now named {name}")
        if old.nested and new.nested and old.nested != new.nested:
            what = f"the structure of {name} was named `{old.nested}`"
            yield self._change(
                what, readers_if(self.new.has_classes and self.new.wording.emits)
            )
        before, after = old.row.type, new.row.type
        if old.row.size != new.row.size and not new.nested:
            before += f" of size {old.row.size}"
            after += f" of size {new.row.size}"
        node = self._in_new_names(old.node, path[:-1])
        keeps_more = same(node, without(new.node, "lenient"))
        for what in described(name, node, new.node, (before, after)):
            yield self._change(what, data_if(not keeps_more))
        sizes = old.row.field.item_min_size, new.row.field.item_min_size
        if new.nested and sizes[0] != sizes[1] and without(node, "item").parts:
            yield self._change(was(f"bytes in each {name}", *sizes), "data")
        if now in self.new.wording.checked and path not in self.old.wording.checked:
            what = f"{name} is now checked, so a bad value drops the record"
            yield self._change(what, "data")

    def _length_changes(self, old: Node | None, new: Node | None) -> Iterator[Change]:
        if not (old and new):
            yield from self._changed("length", old, new)
            return
        yield from self._changed(
            "length", *(without(it, *_LIMITS) for it in (old, new))
        )
        before, after = part(old, "max"), part(new, "max")
        if before != after:
            lower = after and (not before or after < before)
            yield self._change(was("largest length", before, after), data_if(lower))
        for what in ("types", "tails"):
            before, after = part(old, f"skip_{what}"), part(new, f"skip_{what}")
            if before != after:
                fate = "skipped" if after else "dropped"
                yield self._change(f"unknown {what} are now {fate}", data_if(before))

    def _action_changes(self, old: list[Node], new: list[Node]) -> Iterator[Change]:
        counts = self.old.wording.emits, self.new.wording.emits
        if counts[0] != counts[1]:
            what = f"emits {counted(counts[1], 'record')}, not {counts[0]}"
            yield self._change(what, "readers")
            old, new = ([a for a in it if a.word != "Submit"] for it in (old, new))

        def felt(actions: list[Node]) -> list[Node]:
            """Only conditions and outputs that changed can tell of a variable that came or went."""
            names = (part(part(it, "variable"), "name") for it in actions)
            watched = self._lasting | self.new.wording.guarded
            return [a for a, n in zip(actions, names) if not n or n in watched]

        harmless = same(self._in_new_names(felt(old)), felt(new))
        yield from self._changed("actions", old, new, breaks=data_if(not harmless))

    def _source_changes(self) -> Iterator[Change]:
        words = dict(zip(self.old.sources, self.old.wording.sources))
        for (name, new), now in zip(self.new.sources.items(), self.new.wording.sources):
            old = self._in_new_names(self.old.sources.get(name, new))
            if name not in words or same(old, new):
                continue
            if now != words[name]:
                yield self._change(
                    f"feeds `{name}` from {now}, not {words[name]}", "readers"
                )
            else:
                for what in described(f"the source of `{name}`", old, new):
                    yield self._change(what, "readers")
