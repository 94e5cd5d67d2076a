"""What differs between two binary definitions in how they read data."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...generator.binary import model
from ...generator.binary.plan.records import Plan, Record
from ..inspect import words
from ..inspect.layout import Row, field_rows, size_words, source_words
from .changes import Change
from .detection import detection_changes


def binary_changes(old: Plan, new: Plan) -> Iterator[Change]:
    before, after = _readers(old), _readers(new)
    renamed = _renamed(before, after)
    pairs = [
        (record, after[renamed.get(name, name)])
        for name, record in before.items()
        if renamed.get(name, name) in after
    ]
    paired = {record for pair in pairs for record in pair}
    for record in (it for it in before.values() if it not in paired):
        yield Change(f"structure `{record.name}`", "is gone", "data")
    for record in (it for it in after.values() if it not in paired):
        yield Change(
            f"structure `{record.name}`", f"is new, with {size_words(record.structure)}"
        )
    known = {it.name for it in old.definition.variables} & {
        it.name for it in new.definition.variables
    }
    for pair in pairs:
        yield from _Pair(old, new, *pair, renamed, known).changes()
    yield from detection_changes(old, new, pairs)
    yield from _document_changes(old.definition, new.definition, renamed)


def _readers(plan: Plan) -> dict[str, Record]:
    """The structures that data is read as."""
    names = {*(it.name for it in plan.definition.occurring), plan.definition.frame}
    return {it.name: it for it in plan.records if it.name in names}


def _renamed(
    before: Mapping[str, Record], after: Mapping[str, Record]
) -> dict[str, str]:
    def nameless(record: Record) -> model.Structure:
        return replace(record.structure, name="")

    added = {nameless(it): name for name, it in after.items() if name not in before}
    gone = (it for name, it in before.items() if name not in after)
    return {it.name: added.pop(nameless(it)) for it in gone if nameless(it) in added}


def _respelled(text: str, names: Mapping[str, str]) -> str:
    return re.sub(r"`([^`]*)`", lambda it: f"`{names.get(it[1], it[1])}`", text)


def _was(what: str, old: object, new: object) -> str:
    return f"{what}: {old or 'none'} -> {new or 'none'}"


class _Pair:
    """One structure, old and new."""

    def __init__(
        self,
        old_plan: Plan,
        new_plan: Plan,
        old: Record,
        new: Record,
        renamed: Mapping[str, str],
        variables: set[str],
    ) -> None:
        self._old, self._new, self._variables = old, new, variables
        self._mapped = not (old_plan.tagged or new_plan.tagged)
        self._old_rows = field_rows(old.structure, old_plan.definition.max_record)
        self._new_rows = field_rows(new.structure, new_plan.definition.max_record)
        self._before = {it.name: it for it in self._old_rows if it.name}
        self._after = {it.name: it for it in self._new_rows if it.name}
        added = {
            (it.place, it.size, it.type): name
            for name, it in self._after.items()
            if name not in self._before
        }
        self._fields = {
            name: added[it.place, it.size, it.type]
            for name, it in self._before.items()
            if name not in self._after and (it.place, it.size, it.type) in added
        }
        self._names = {**renamed, **self._fields}

    def _change(self, what: str, breaks: str = "") -> Change:
        return Change(f"structure `{self._new.name}`", what, breaks)

    def _differs(self, what: str, old: str, new: str) -> Iterator[Change]:
        if _respelled(old, self._names) != new and old != new:
            yield self._change(_was(what, old, new), "data")

    def changes(self) -> Iterator[Change]:
        old, new = self._old.structure, self._new.structure
        if old.name != new.name:
            yield self._change(f"was named `{old.name}`")
        if (old.min_size, old.fixed) != (new.min_size, new.fixed):
            skipped = new.length and new.length.skip_tails and new.fixed and old.fixed
            fits = skipped and new.min_size < old.min_size
            yield self._change(
                _was("size", size_words(old), size_words(new)), "data" * (not fits)
            )
        yield from self._field_changes()
        yield from self._differs(
            "varying filler", *map(_fillers, (self._old_rows, self._new_rows))
        )
        yield from self._differs(
            "length", *(words.length_words(it.length) for it in (old, new))
        )
        if old.length and new.length:
            yield from self._limit_changes(old.length, new.length)
        yield from self._differs(
            "fill", *(words.fill_words(it.fill) for it in (old, new))
        )
        yield from self._action_changes()
        yield from self._output_changes()

    def _field_changes(self) -> Iterator[Change]:
        moved: list[tuple[Row, Row]] = []
        for name, old in self._before.items():
            new = self._after.get(self._fields.get(name, name))
            if new is None:
                yield self._change(f"`{name}` is gone")
                continue
            if new.name != name:
                yield self._change(f"`{name}` is now named `{new.name}`")
            sized = old.size != new.size and not isinstance(
                new.field.item, model.Nested
            )
            forms = (it.type + f" of size {it.size}" * sized for it in (old, new))
            yield from self._differs(f"`{new.name}`", *forms)
            if old.place != new.place:
                moved.append((old, new))
        for old, new in moved[:1]:
            what = _was(f"offset of `{new.name}`", old.offset, new.offset)
            if old.offset == new.offset:
                what = f"`{new.name}` has moved"
            others = f", and {words.amount(len(moved) - 1, 'later field')} moved too"
            yield self._change(what + others * (len(moved) > 1), "data")
        checked = {it.path for it in self._new.checked}
        kept = {*self._before, *self._fields.values()}
        for name, new in self._after.items():
            if name not in kept:
                drops = new.path in checked or new.field.checksum or not new.field.fixed
                what = f"`{name}` ({new.type}) is new at offset {new.offset}"
                yield self._change(
                    what + ", where not all bytes will do" * bool(drops),
                    "data" * bool(drops),
                )
        were_checked = {self._names.get(it.name, it.name) for it in self._old.checked}
        for name in sorted({it.name for it in self._new.checked} & kept - were_checked):
            yield self._change(
                f"`{name}` is now checked, so a bad value drops the record", "data"
            )
        for name, old in self._before.items():
            if not old.field.fixed and self._fields.get(name, name) not in self._after:
                yield self._change(
                    f"the bytes of `{name}`, whose size varies, are read otherwise",
                    "data",
                )

    def _limit_changes(self, old: model.Length, new: model.Length) -> Iterator[Change]:
        if old.max != new.max:
            yield self._change(
                _was("largest length", old.max, new.max), "data" * (new.max < old.max)
            )
        for what, was, now in (
            ("types", old.skip_types, new.skip_types),
            ("tails", old.skip_tails, new.skip_tails),
        ):
            if was != now:
                yield self._change(
                    f"unknown {what} are now {'skipped' if now else 'dropped'}",
                    "data" * was,
                )

    def _action_changes(self) -> Iterator[Change]:
        def spelled(record: Record, everything: bool) -> str:
            actions = (
                it
                for it in record.structure.actions
                if everything
                or not isinstance(it, model.Store | model.SetVariable)
                or it.variable.name in self._variables
            )
            return "; ".join(
                words.action_words(it) for it in actions if it != model.Submit()
            )

        old, new = (spelled(it, True) for it in (self._old, self._new))
        if any(self._differs("", old, new)):
            # Only conditions and outputs that changed can tell of a variable that came or went.
            felt = any(
                self._differs("", spelled(self._old, False), spelled(self._new, False))
            )
            yield self._change(_was("actions", old, new), "data" * felt)

    def _output_changes(self) -> Iterator[Change]:
        old, new = self._old, self._new
        counts = [it.structure.submits * bool(it.table) for it in (old, new)]
        if counts[0] != counts[1]:
            what = f"emits {words.amount(counts[1], 'record')}, not {counts[0]}"
            yield self._change(what, "readers")
        if not (self._mapped and old.table and new.table):
            return
        before = dict(zip((it.name for it in old.table.type.members), old.sources))
        for member, source in zip(new.table.type.members, new.sources):
            if member.name in before:
                was, now = source_words(before[member.name]), source_words(source)
                if _respelled(was, self._fields) != now:
                    yield self._change(
                        f"feeds `{member.name}` from {now}, not {was}", "readers"
                    )


def _fillers(rows: list[Row]) -> str:
    return "; ".join(
        f"{it.type} at {it.offset}" for it in rows if not (it.name or it.field.fixed)
    )


def _document_changes(
    old: model.Definition, new: model.Definition, renamed: Mapping[str, str]
) -> Iterator[Change]:
    before, after = (
        {it.name: words.variable_words(it) for it in side.variables}
        for side in (old, new)
    )
    for name in {**before, **after}:
        subject = f"variable `{name}`"
        if name not in before or name not in after:
            yield Change(subject, "is new" if name in after else "is gone")
        elif before[name] != after[name]:
            yield Change(subject, f"{before[name]} -> {after[name]}", "data")
    yield from _block_changes(old, new, renamed)
    synced = [renamed.get(name, name) for name in old.sync]
    if set(synced) != set(new.sync):
        lists = (", ".join(f"`{name}`" for name in it.sync) for it in (old, new))
        yield Change(
            "sync",
            _was("structures", *lists),
            "data" * (not set(synced) <= set(new.sync)),
        )
    if old.confirm != new.confirm and old.sync and new.sync:
        yield Change("sync", f"`confirm`: {old.confirm} -> {new.confirm}")
    if old.max_record != new.max_record:
        what = _was("`maxRecordSize`", old.max_record, new.max_record)
        yield Change("document", what, "data" * (new.max_record < old.max_record))


def _block_changes(
    old: model.Definition, new: model.Definition, renamed: Mapping[str, str]
) -> Iterator[Change]:
    def among_old(block: model.Block) -> model.Block:
        """Old data has no record of a new structure, so it adds nothing to a total."""
        totals = (
            replace(it, terms=tuple(term for term in it.terms if term[0] in known))
            for it in block.totals
        )
        return replace(block, totals=tuple(totals))

    known = {renamed.get(it.name, it.name) for it in old.occurring}
    before = [_respelled(words.block_words(it), renamed) for it in old.blocks]
    after = [words.block_words(among_old(it)) for it in new.blocks]
    yield from (
        Change("block", f"no longer checked: {it}") for it in before if it not in after
    )
    yield from (
        Change("block", f"now checked: {it}", "data")
        for it in after
        if it not in before
    )
