"""Print how switches and overlays become bytes. Each case is written as an optional field is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ....code import Block, Code, plus
from ...expressions import inside
from ...fields.storage import Fallible
from ...libraries import FORMS, TYPING, runtime
from ...lower.unions import no_case
from ...plan.layout import Case, Loop, Nest, Run, Slot, anchor_name
from ..operators import enclosed
from ..python import filled_test, load
from .fills import uses_variables
from .formulas import computed_amount, demands
from .scalars import Scalars, dotted, refuse

if TYPE_CHECKING:
    from .fields import Body, Fields

_UNIONS = runtime("encode.unions")


class Unions:
    def __init__(self, fields: Fields, scalars: Scalars) -> None:
        self._fields, self._scalars = fields, scalars
        self.values: dict[Case, str] = {}  # of the switches whose cases share a type

    def _holds(self, it: Case) -> str:
        test = inside(it.condition.expression, it.path[:-1])
        return enclosed(test, self._scalars.text)

    def _bytes(self, it: Case) -> str:
        return self._scalars.local("b", it.item)

    def case(self, it: Case, body: Body) -> Code:
        stateful, name = uses_variables(it.condition), it.union.name
        known = "cells is not None and " if stateful else ""
        error = FORMS.SequenceError if stateful else FORMS.EncodeError
        if it.refuses:
            problem = no_case(it).partition("` ")[2]
            wrong = refuse(problem, dotted(it).rstrip("."), error)
            return [
                Block(f"if {known}{self._holds(it)}", wrong),
                f'{self._bytes(it)} = b""',
            ]
        if it.union.is_overlay:
            return self._view(it, body, known, error)
        if it not in self.values:
            return self._fields.optional_chunk(it, body)
        value, code = self.values[it], self._fields.optional_chunk(it, body)
        if not it.field.name:
            wrong = refuse("must be None, as its case has no value", name, error)
            test = f"{self._scalars.local('has', it)} and {value} is not None"
            return [*code, Block(f"if {test}", wrong)]
        own = self._scalars.local("f", it)
        chosen: Code = [
            f"{own}: {TYPING.Any} = {value} if {known}{self._holds(it)} else None"
        ]
        if it.needs_floats:
            whole = f"{_UNIONS.whole}({own})"
            if it.field.count:
                whole = f"list(map({_UNIONS.whole}, {FORMS.as_list}({own})))"
            chosen.append(
                Block(
                    f"if {value} is not None and {known}{self._holds(it)}",
                    f"{own} = {whole}",
                )
            )
        if isinstance(it.item, Nest):
            return chosen + code
        explained = (
            f"raise {_UNIONS.misfit_in_case}({name!r}, {value}, error) from None"
        )
        return [
            Block("try", *chosen, *code),
            Block(f"except {_UNIONS.MISFITS} as error", explained),
        ]

    def _view(self, it: Case, body: Body, known: str, error: str) -> Code:
        """It may be None although it applies: another view then gives the bytes."""
        chunk, flag = self._bytes(it), self._scalars.local("has", it)
        if not it.field.name:
            return [f"{flag} = False", f'{chunk} = b""']
        if it.condition != it.union.ALWAYS:
            wrong = refuse(
                "must be None, as its `when` does not hold", dotted(it), error
            )
            test = f"{known}{flag} and not {self._holds(it)}"
            body.checks.append(Block(f"if {test}", wrong))
        if self._is_needed(it):
            problem = "must be given, or its bytes could drop the record"
            test = f"{known}not {flag}"
            if it.condition != it.union.ALWAYS:
                test += f" and {self._holds(it)}"
            body.checks.append(Block(f"if {test}", refuse(problem, dotted(it), error)))
        return [
            f"{flag} = {self._scalars.local('f', it)} is not None",
            f'{chunk} = b""',
            Block(f"if {flag}", *self._fields.present(it, body, flag)),
        ]

    def _is_needed(self, view: Case) -> bool:
        """Whether it can be bad in a way that `_faults` does not test."""
        first = view.steps[0]
        tested = set(_plain_slots(first)) if isinstance(first, Run) else set()
        return not tested.issuperset(self._scalars.record.nulls.uncaught(view))

    def shared_bytes(self, slot: Slot, body: Body) -> Code:
        """Of a union whose size is known. What its case leaves is zeros."""
        scalars, extent, name = self._scalars, slot.extent, dotted(slot)
        code = [line for it in slot.cases for line in self.case(it, body)]
        body.checks += demands(scalars, [it for it in slot.cases if not it.refuses])
        size = str(extent.min if extent else slot.codec.storage.size)
        if extent and extent.formula:
            needs, amount = computed_amount(scalars, slot)
            code, size = code + needs, f"min({amount}, {extent.max})"
        if slot.cases[0].union.is_overlay:
            views = ", ".join(self._seen(it) for it in slot.cases if it.field.name)
            data = f"{_UNIONS.overlaid}({size}, {views})"
        else:
            data = f'b"".join(({", ".join(map(self._bytes, slot.cases))},))'
        chunk = scalars.local("b", slot)
        if extent:
            code.append(f'{chunk} = {data}.ljust({size}, b"\\0")')
            code += self._fields.chunk(slot, body, chunk)
        else:
            code.append(f"{chunk} = {_UNIONS.padded}({name!r}, {data}, {size})")
            scalars.item[slot] = chunk
        for it in (it for it in slot.cases if it.field.rest and it.field.name):
            own, room = f"len({self._bytes(it)})", f"len({chunk})"
            wrong = f"raise {FORMS.wrong_amount}({dotted(it)!r}, {own}, 'bytes', {room}, {room})"
            code.append(
                Block(f"if {scalars.local('has', it)} and {own} != {room}", wrong)
            )
        return code

    def _seen(self, it: Case) -> str:
        """A view's fixed start is compared by its values, and the rest by its bytes."""
        chunk, first = self._bytes(it), it.steps[0]
        run = first if isinstance(first, Run) else Run(0)
        seen = list(self._stored(run, "0"))
        if it.steps != [run]:
            seen.append(f"data[{run.size} : len({chunk})]")
        arguments = [
            repr(dotted(it)),
            f"{chunk} if {self._scalars.local('has', it)} else None",
            f"lambda data: ({''.join(f'{one}, ' for one in seen)})",
        ]
        if bad := " or ".join(self._faults(run, "0")):
            known = "cells is not None and " if uses_variables(it.condition) else ""
            applies = f"{known}{self._holds(it)} and "
            is_plain = it.condition == it.union.ALWAYS
            arguments.append(f"lambda data: {'' if is_plain else applies}({bad})")
        return f"{_UNIONS.View}({', '.join(arguments)})"

    def _stored(self, run: Run, base: str) -> Iterator[str]:
        for part in (it for it in run.parts if it.field.name):
            if isinstance(part, Slot):
                yield load(part.codec.storage, base, part.offset)
            elif bits := part.field.bit_item:
                yield bits.unpacked(
                    "data", plus(base, part.offset), str(part.extent.min)
                )
            else:
                each = ", ".join(self._stored(*_item_of(part)))
                yield f"[[{each}] {_over(part, base)}]"

    def _faults(self, run: Run, base: str) -> Iterator[str]:
        record = self._scalars.record
        for part in run.parts:
            if isinstance(part, Loop):
                if each := " or ".join(self._faults(*_item_of(part))):
                    yield f"any({each} {_over(part, base)})"
            elif part in record.checked and not record.nulls.catching(part):
                yield _is_bad(part, base)


def _plain_slots(run: Run) -> Iterator[Slot]:
    for it in run.parts:
        yield from _plain_slots(_item_of(it)[0]) if isinstance(it, Loop) else [it]


def _item_of(loop: Loop) -> tuple[Run, str]:
    (run,) = loop.steps
    assert isinstance(run, Run)
    return run, anchor_name(loop.item_anchor)


def _over(loop: Loop, base: str) -> str:
    start, stop = (
        plus(base, loop.offset + n) for n in (0, loop.extent.min * loop.stride)
    )
    return (
        f"for {anchor_name(loop.item_anchor)} in range({start}, {stop}, {loop.stride})"
    )


def _is_bad(slot: Slot, base: str) -> str:
    codec, stored = slot.codec, load(slot.codec.storage, base, slot.offset)
    if valid := codec.valid_counts:
        tests = [f"not {valid[0]} <= {stored} <= {valid[-1]}"]
    else:
        assert isinstance(codec.storage, Fallible)
        tests = [codec.storage.bad(stored)]
    tests += [f"{stored} != {it!r}" for it in codec.nulls]
    if codec.null_fills:
        tests.append(f"not {filled_test(slot, base)}")
    return f"({' and '.join(tests)})"
