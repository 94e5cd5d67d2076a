"""What differs between two definitions, and whether it breaks existing data or readers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from ...generator import types
from ...generator.compiler import Checked
from ...generator.records import SINGLE
from ..inspect.layout import describe


@dataclass(frozen=True)
class Change:
    subject: str
    what: str
    breaks: str = (
        ""  # "data": it is read differently, or dropped; "readers": of the output
    )


def schema_changes(old: Checked, new: Checked) -> Iterator[Change]:
    before, after = (
        {it.name: it.type for it in side.plan.tables} for side in (old, new)
    )
    for name in {**before, **after}:
        subject = "output" if name == SINGLE else f"output `{name}`"
        if name not in after:
            yield Change(subject, "is gone", "readers")
        elif name not in before:
            alone = (
                len(before) == 1 and old.kind != "structures"
            )  # outputs get `_structure`
            yield Change(subject, "is new", "readers" * alone)
        else:
            yield from _member_changes(subject, "", before[name], after[name])


def _member_changes(
    subject: str, prefix: str, old: types.Tuple, new: types.Tuple
) -> Iterator[Change]:
    before, after = ({it.name: it.type for it in side.members} for side in (old, new))
    kept = [name for name in after if name in before]
    for name, type in before.items():
        if name not in after:
            yield Change(subject, f"`{prefix}{name}` is gone", "readers")
        else:
            yield from _type_changes(subject, prefix + name, type, after[name])
    if kept != [name for name in before if name in after]:
        order = ", ".join(f"`{prefix}{name}`" for name in kept)
        yield Change(subject, f"the order is now {order}", "readers")
    last_kept = list(after).index(kept[-1]) if kept else -1
    for index, (name, type) in enumerate(after.items()):
        if name not in before:
            moves = index < last_kept
            place = "and moves those after it" if moves else "at the end"
            yield Change(
                subject,
                f"`{prefix}{name}` ({type.spl}) is new, {place}",
                "readers" * moves,
            )


def _type_changes(
    subject: str, name: str, old: types.Type, new: types.Type
) -> Iterator[Change]:
    if isinstance(old, types.Tuple) and isinstance(new, types.Tuple):
        yield from _member_changes(subject, f"{name}.", old, new)
    elif _outside(old) == _outside(new) and any(
        isinstance(it, types.Tuple) for it in old.walk()
    ):
        for parts in zip(old.parts, new.parts):
            yield from _type_changes(subject, name, *parts)
    elif old.spl != new.spl:
        yield Change(subject, f"`{name}`: {old.spl} -> {new.spl}", "readers")


def _outside(type: types.Type) -> types.Type:
    return type.with_parts(lambda part: types.Blob())


def description_changes(old: Checked, new: Checked) -> Iterator[Change]:
    """For text and serializer definitions, where any change is taken to break data."""
    before, after = (
        [_unpadded(it) for it in describe(side) if it] for side in (old, new)
    )
    by_key = getattr(new.plan, "format", "").startswith("json")
    for tag, start, end, new_start, new_end in SequenceMatcher(
        None, before, after, False
    ).get_opcodes():
        if tag == "equal":
            continue
        for verb, lines in (
            ("removed:", before[start:end]),
            ("added:", after[new_start:new_end]),
        ):
            for line in lines:
                optional_key = by_key and tag == "insert" and "  optional<" in line
                harmless = optional_key or line.startswith("sent: ")
                yield Change("layout", f"{verb} {line}", "data" * (not harmless))


def _unpadded(line: str) -> str:
    """Without the padding of its columns. Spaces in a directive's value stay."""
    columns, quote, rest = line.partition('"')
    return "  ".join(filter(None, map(str.strip, columns.split("  ")))) + quote + rest
