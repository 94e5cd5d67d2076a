"""Print how an encoder reads the operands of expressions, and tests what those demand.

An expression cannot be solved for its operands. So they are written as they are given, and a size,
a count, a `valid` or a computed field that the parser would then refuse is an error.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ....code import Block, Code, Library, bare, outline, source_text, when
from ...expressions import (
    Expression,
    Fact,
    FieldRef,
    Item,
    Variable,
    inside,
    negation,
    parts,
)
from ...fields.orders import Switched
from ...fields.text import Blob, Text
from ...libraries import FORMS
from ...model import soundness
from ...plan.layout import Loop, Nest, Path, Run, Slot, Step, When, walk_steps
from ...plan.uses import list_of
from ..operators import atom
from ..python import filled_test, load

if TYPE_CHECKING:
    from .scalars import Scalars


def _optional_around(scalars: Scalars, path: Path) -> When | None:
    """The outermost optional field on the path, but for those that the function is in."""
    for end in range(1, len(path) + 1):
        node = scalars.record.layout.nodes.get(path[:end])
        if isinstance(node, When) and scalars.within[:end] != path[:end]:
            return node
    return None


def operand_text(scalars: Scalars, it: FieldRef | Fact | Item) -> str:
    """What lies in an optional field or a list is read back from the bytes of that."""
    layout = scalars.record.layout
    path = it.term.path if isinstance(it, Item) else it.path
    if isinstance(it, Fact) and it.what != "filled":
        local = scalars.local("has" if it.what == "has" else "f", layout.nodes[path])
        return local if it.what == "has" else f"len({local})"
    slot, around = layout.slots[path], _optional_around(scalars, path)
    storage = slot.codec.storage
    if isinstance(it, Item):
        loop = list_of(layout, slot)
        chunk = scalars.local("b", around.item if around else loop)
        offset = slot.offset + (loop.offset if around else 0)
        start = f"{atom(it.index, scalars.text)} * {loop.stride}"
        return load(storage, start, offset, chunk)
    if isinstance(it, Fact):
        if around:
            return filled_test(slot, "0", scalars.local("b", around.item))
        return f"({scalars.local('f', slot)} is None)"
    if slot.extent and (around or isinstance(storage, Text | Blob)):
        return storage.stored([scalars.local("b", slot)])
    if around:
        return load(storage, str(slot.offset), 0, scalars.local("b", around.item))
    return scalars.read(slot)


def with_outer(scalars: Scalars, nest: Nest | Slot, code: Code) -> list[str]:
    """The locals of enclosing functions that a nested record's code reads."""
    words = set(re.findall(r"\w+", outline(source_text(code))))
    own = ".".join((*nest.path, ""))  # a union's cases have paths of its own length
    return [
        name
        for (_, node), name in scalars.named.items()
        if name in words and not ".".join((*node.path, "")).startswith(own)
    ]


def bound(function: str, outer: Sequence[str]) -> str:
    given = "".join(f", {name}={name}" for name in outer)
    return f"{Library('functools').partial}({function}{given})" if outer else function


def _is_stateful(it: Expression) -> bool:
    return any(isinstance(part, Variable) for part in parts(it))


def needs_stream(steps: Sequence[Step]) -> Code:
    slots = (it for it in walk_steps(steps) if isinstance(it, Slot))
    if not any(isinstance(it.codec.storage, Switched) for it in slots):
        return []
    problem = "needs an Encoder, since a variable decides its byte order"
    return [Block("if cells is None", f"raise {FORMS.EncodeError}({problem!r})")]


def computed_amount(scalars: Scalars, step: Slot | Loop) -> tuple[Code, str]:
    """A size or count that must be known before the field is written, after what that needs."""
    assert step.extent and step.extent.formula
    amount = inside(step.extent.formula.expression, step.path[:-1])
    problem = f"needs an Encoder, since `{step.extent.formula.text}` reads a variable"
    unknown = Block("if cells is None", f"raise {FORMS.EncodeError}({problem!r})")
    return [unknown] if _is_stateful(amount) else [], scalars.text(amount)


def demands(scalars: Scalars, steps: Sequence[Step]) -> Iterator[Block]:
    """For when all is filled in. A record by itself is spared those that read a variable."""

    def check(reads: Expression, fails: str, problem: str, path: Path) -> Block:
        known = "cells is not None and " if _is_stateful(reads) else ""
        error = FORMS.SequenceError if known else FORMS.EncodeError
        name = ".".join(filter(None, path))
        return Block(f"if {known}{fails}", f"raise {error}({problem}, {name!r})")

    def require(test: Expression, problem: str, path: Path) -> Block:
        return check(test, scalars.text(negation(test)), repr(problem), path)

    for step in steps:
        if isinstance(step, Run):
            for rule in step.rules:
                yield require(rule.test, "fails its `valid`", rule.path)
            for node in step.derived:
                drops = node in scalars.record.output and not node.field.lenient
                if (sound := node.formula.sound) and drops:
                    problem = f"cannot be computed as `{node.formula.text}`"
                    yield require(sound, problem, node.path)
        elif isinstance(step, When):
            if sound := soundness(step.condition):
                problem = "has a `when` that cannot be computed"
                yield require(inside(sound, step.path[:-1]), problem, step.path)
            inner = (
                [] if isinstance(step.item, Nest) else [*demands(scalars, step.steps)]
            )
            if inner:
                yield when(scalars.local("has", step), *inner)
        elif step.extent and (formula := step.extent.formula):
            wanted = inside(formula.expression, step.path[:-1])
            text, amount = atom(wanted, scalars.text), scalars.local("n", step)
            counts = isinstance(step, Loop) and not step.extent.in_bytes
            unit = "items" if counts else "bytes"
            problem = f"{FORMS.amount_differs}({amount}, {unit!r}, {formula.text!r}, {bare(text)})"
            yield check(wanted, f"{text} != {amount}", problem, step.path)
