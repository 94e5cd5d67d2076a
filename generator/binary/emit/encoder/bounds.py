"""Print how an encoder ends a bounded structure: it sets the size, and fills what is left."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ....code import Block, Code, plus
from ...libraries import FORMS
from ...model import Length
from ...plan.layout import Run, Slot, Step
from .fills import amounts
from .formulas import computed_amount
from .scalars import Scalars, dotted


def tail_code(
    scalars: Scalars,
    tail: Slot,
    inner: Sequence[Step],
    size_of: Callable[[Sequence[Step], int], str],
) -> Code:
    """`inner` has the structure's steps, whose sizes are known."""
    assert tail.closes and tail.extent
    bound, extent = tail.closes, tail.extent
    size, chunk = scalars.local("n", tail), scalars.local("b", tail)
    is_exact = any(it.rest for it in bound.nested.fields)  # which would take a tail
    if bound.length:
        return _with_length(scalars, tail, bound.length, inner, size_of)
    allowed = amounts(extent)
    code: Code = [f"used = {size_of(inner, 0)}"]
    last = f"{chunk} = bytes({size} - used)"
    if isinstance(run := inner[-1] if inner else None, Run) and run.is_cut:
        code = []  # the tail has all of its bytes
        whole = " + ".join(scalars.pack_run(run.parts, code))
        code += [f'{chunk} = ({whole}).rstrip(b"\\0")', f"used = len({chunk})"]
        last = f'{chunk} = {chunk}.ljust({size}, b"\\0")'
    source = extent.source and scalars.record.slot(extent.source, tail.path[:-1])
    given = plus(scalars.read(source), extent.adjust) if source else str(extent.min)
    if extent.formula:
        needs, given = computed_amount(scalars, tail)
        code += needs
    if source and source not in scalars.fills.given:
        least = "used" if is_exact else f"max(used, {allowed.start}, {given})"
        code += [f"{size} = {least}", _within(tail, size, allowed)]
        code.append(scalars.set_number(source, plus(size, -extent.adjust)))
    elif extent.rest:
        least = "used" if is_exact else f"max(used, {extent.min})"
        code += [f"{size} = {least}", _within(tail, size, allowed)]
    else:
        room = f"{size}, {size}" if is_exact else f"0, {size}"
        wrong = f"raise {FORMS.wrong_amount}({dotted(tail)!r}, used, 'bytes', {room})"
        code += [f"{size} = {given}", _within(tail, size, allowed)]
        code.append(Block(f"if used {'!=' if is_exact else '>'} {size}", wrong))
    return [*code, last]


def _with_length(
    scalars: Scalars,
    tail: Slot,
    length: Length,
    inner: Sequence[Step],
    size_of: Callable[[Sequence[Step], int], str],
) -> Code:
    assert tail.closes and tail.extent
    source = scalars.record.slot(length.source, tail.path[:-1])
    size, chunk = scalars.local("n", tail), scalars.local("b", tail)
    # A varint is not known yet, and counts as one byte.
    known = size_of([it for it in inner if it is not source], 1 if source.extent else 0)
    counted, unit = plus(size, -length.adjust), length.unit
    code: Code = [f"{size} = {known}", f'{chunk} = b""']
    is_exact = any(it.rest for it in tail.closes.nested.fields)
    if unit > 1 and length.skip_tails and not is_exact:
        code[1:] = f"{chunk} = bytes(-({counted}) % {unit})", f"{size} += len({chunk})"
    elif unit > 1:
        problem = f'f"counts units of {unit} bytes, so it cannot give {{{size}}} bytes"'
        wrong = f"raise {FORMS.EncodeError}({problem}, {dotted(source)!r})"
        code.append(Block(f"if ({counted}) % {unit}", wrong))
    held = source.codec.writable
    low, high = (it * unit + length.adjust for it in (held[0], held[-1]))
    allowed = range(max(low, 1), min(high, length.max) + 1)
    value = f"({counted}) // {unit}" if unit > 1 else counted
    code += [_within(tail, size, allowed), scalars.set_number(source, value)]
    if source.extent:
        code += [f"{size} = {size_of([*inner, tail], 0)}", _within(tail, size, allowed)]
    return code


def _within(tail: Slot, size: str, allowed: range) -> Block:
    low, high = allowed.start, allowed.stop - 1
    facts = f"{dotted(tail)!r}, {size}, 'bytes', {low}, {high}"
    return Block(
        f"if not {low} <= {size} <= {high}", f"raise {FORMS.wrong_amount}({facts})"
    )
