"""What differs in the records that two definitions give."""

from __future__ import annotations

from collections.abc import Iterator

from ...generator import types
from ...generator.compiler import Checked
from ...generator.records import SINGLE
from .changes import Change, readers_if


def schema_changes(old: Checked, new: Checked) -> Iterator[Change]:
    before, after = (
        {it.name: it.type for it in side.plan.tables} for side in (old, new)
    )
    for name in {**before, **after}:
        subject = "output" if name == SINGLE else f"output `{name}`"
        if name not in after:
            yield Change(subject, "is gone", "readers")
        elif name not in before:
            # Outputs get a `_structure` that they did not have.
            alone = len(before) == 1 and old.kind != "structures"
            yield Change(subject, "is new", readers_if(alone))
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
                readers_if(moves),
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
