"""Print how the fields of a record, or of a nested one, become bytes.

Values are checked first, then sizes and counts are filled in, then all is packed. Conditions are
tested last, when every field has its final value. A part whose size varies is the local `b_name`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .....runtime.encode.endings import with_last
from ....code import Block, Code, helper, plus
from ....names import Namespace, identifier
from ...expressions import Formula, inside
from ...fields.endings import Stretchable, Terminated
from ...fields.text import Text
from ...libraries import FORMS, ITERTOOLS, STRUCT
from ...model import Compare, Condition, Extent, Operand
from ...plan.layout import (
    Case,
    Derived,
    Loop,
    Nest,
    Node,
    Run,
    Slot,
    Step,
    UnionNest,
    When,
)
from ..operators import enclosed
from ..python import targets
from .bounds import tail_code
from .endings import is_measured, stretched, until_checks
from .fills import amounts, is_deferred, is_sized_first, uses_variables
from .formulas import bound, computed_amount, demands, needs_stream, with_outer
from .scalars import (
    Scalars,
    alone,
    dotted,
    has_own_code,
    packed_as,
    packer,
    packs_as_is,
    refuse,
    write,
)
from .unions import Unions

_OPERATORS = {"==": "is", "!=": "is not", "in": "is one of", "between": "is between"}


@dataclass
class Body:
    """One function in the making."""

    steps: Sequence[Step]
    code: Code = field(default_factory=list)
    checks: Code = field(default_factory=list)  # for when all is filled in


def describe(condition: Condition) -> str:
    if isinstance(condition, Formula):
        return f"`{condition.text}`"
    if not isinstance(condition, Compare):
        terms = [describe(term) for term in condition.terms]
        if condition.op == "not":
            return f"not ({terms[0]})"
        return "(" + f" {condition.op} ".join(terms) + ")"
    operand: Operand = condition.operand
    left, values = f"`{operand.name}`", [repr(it) for it in condition.values]
    if condition.mask is not None:
        left += f" & 0x{condition.mask:X}"
    elif not operand.codec.valid_counts:
        shown = (operand.codec.meant(it) for it in condition.values)
        values = [repr(it) if isinstance(it, str) else str(it) for it in shown]
    right = (" and " if condition.op == "between" else ", ").join(values)
    if condition.other:
        right = f"`{condition.other.name}`"
    return f"{left} {_OPERATORS.get(condition.op, condition.op)} {right}"


def _with_unions(steps: Sequence[Step]) -> Iterator[Step]:
    """After each run, the unions that lie in it."""
    for step in steps:
        yield step
        if isinstance(step, Run):
            yield from (it for it in step.parts if isinstance(it, Slot) and it.cases)


class Functions:
    """Those of one encoder, by name."""

    def __init__(self) -> None:
        self.bodies: dict[str, Code] = {}
        self.outer: dict[str, list[str]] = {}  # the parameters after the usual two
        self._names = Namespace()

    def add(self, hint: str, code: Code) -> str:
        name = self._names.take(f"_encode_{identifier(hint)}")
        self.bodies[name] = code
        return name


class Fields:
    def __init__(self, scalars: Scalars, functions: Functions) -> None:
        self._scalars, self._functions = scalars, functions
        self.record, self.fills = scalars.record, scalars.fills
        self._unions = Unions(self, scalars)

    def unpack(self, members: Sequence[Node], value: str) -> Code:
        names = [
            "_"
            if it in self.fills.ignored or isinstance(it, Derived)
            else self._scalars.local("f", it)
            for it in members
        ]
        code: Code = [f"{targets(names) or '()'} = {value}"]
        for it in members:
            if isinstance(it, Nest):
                code += self._unpack_nest(it, self._scalars.local("f", it))
        return code

    def _unpack_nest(self, nest: Nest, value: str) -> Code:
        if isinstance(nest, UnionNest) and nest.union.shared:
            self._unions.values |= dict.fromkeys(nest.cases, value)
            return []
        return self.unpack(nest.members, f"{FORMS.as_tuple}({value})")

    def convert_runs(self, body: Body) -> None:
        body.code += needs_stream(body.steps)
        runs = (step for step in body.steps if isinstance(step, Run))
        for part in (part for run in runs for part in run.parts if part.field.name):
            if isinstance(part, Loop):
                body.code += [] if self.fills.given else self.chunk(part, body)
            elif not (
                part.cases or part in self.fills.ignored or part in self.fills.totals
            ):
                body.code += self._scalars.convert(part)
        for step in body.steps:
            filled_in = step in self.fills.ignored or step in self.fills.totals
            if isinstance(step, Slot) and is_measured(step) and not filled_in:
                body.code += self.chunk(step, body)

    def convert_varying(self, body: Body, later: Step | None = None) -> None:
        """All steps but runs and `later`."""
        body.checks += demands(self._scalars, body.steps)
        in_order = bool(
            self.fills.given
        )  # a list's items may read what comes before it
        steps = list(_with_unions(body.steps))
        for step in steps if in_order else sorted(steps, key=is_deferred):
            if isinstance(step, Case):
                body.code += self._unions.case(step, body)
            elif isinstance(step, Slot) and step.cases:
                body.code += self._unions.shared_bytes(step, body)
            elif isinstance(step, Run) and in_order:
                for loop in (
                    it for it in step.parts if isinstance(it, Loop) and it.field.name
                ):
                    body.code += self.chunk(loop, body)
            elif isinstance(step, When):
                body.code += self.optional_chunk(step, body)
            elif not (isinstance(step, Run) or step is later or is_measured(step)):
                body.code += self.chunk(step, body)
        body.code += self._paddings(body.steps)

    def _paddings(self, steps: Sequence[Step]) -> Iterator[str | Block]:
        """The innermost first, since a bounded structure may set a varint before it."""
        opened: list[int] = []
        for index, step in enumerate(steps):
            if isinstance(step, Run) and step.opens:
                opened.append(index)
            elif isinstance(step, Slot) and step.closes:
                inner = steps[opened.pop() + 1 : index]
                yield from self._alignments(inner)
                yield from tail_code(self._scalars, step, inner, self.size_of)
        yield from self._alignments(steps)

    def _alignments(self, steps: Sequence[Step]) -> Iterator[str]:
        for index, step in enumerate(steps):
            if isinstance(step, Slot) and step.origin and step.extent:
                run, offset = step.origin
                size = self.size_of(steps[steps.index(run) : index], -offset)
                yield f"{self._bytes(step)} = bytes(-({size}) % {step.extent.align})"

    def size_of(self, steps: Sequence[Step], extra: int = 0) -> str:
        runs = (it for it in steps if isinstance(it, Run) and not it.is_cut)
        fixed = sum(run.size for run in runs) + extra
        varying = [f"len({self._bytes(it)})" for it in steps if not isinstance(it, Run)]
        return plus(" + ".join(varying), fixed) if varying else str(fixed)

    def _bytes(self, node: Node) -> str:
        return self._scalars.local("b", node.item if isinstance(node, When) else node)

    def pack(self, body: Body, without: Slot | None = None) -> None:
        pieces = []
        for step in body.steps:
            if isinstance(step, Run):
                parts = [
                    it for it in step.parts if it is not without and not step.is_cut
                ]
                pieces += self._scalars.pack_run(parts, body.code)
            else:
                pieces.append(self._bytes(step))
        joined = " + ".join(pieces) or 'b""'
        if len(pieces) > 3:
            joined = f'b"".join(({", ".join(pieces)}))'
        body.code.append(f"data: bytes = {joined}")

    def _nested(
        self, nest: Nest | Slot, steps: Sequence[Step], ending: Loop | None = None
    ) -> str:
        """A function for a record that is optional or in a list, or for an item that may be `ending` its list."""
        around, self._scalars.within = self._scalars.within, nest.path
        if isinstance(nest, Nest):
            body = Body(steps, self._unpack_nest(nest, "record"))
        else:
            body = Body(steps, [f"{self._scalars.local('f', nest)} = record"])
        self.convert_runs(body)
        self.convert_varying(body)
        self.pack(body)
        flags = []
        if ending and ending.extent.until:
            flags.append(self._scalars.local("last", ending))
            words = describe(ending.extent.until)
            body.checks += until_checks(self._scalars, ending, flags[0], words)
        hint = "_".join((self.record.name, *nest.path))
        self._scalars.within = around
        name = self._functions.add(
            hint, code := [*body.code, *body.checks, "return data"]
        )
        outer = self._functions.outer[name] = (
            with_outer(self._scalars, nest, code) + flags
        )
        return bound(name, outer)

    def optional_chunk(self, when: When, body: Body) -> Code:
        chunk, name = self._bytes(when), dotted(when)
        test = inside(when.condition.expression, when.path[:-1])
        holds = self._scalars.text(test)
        stateful = uses_variables(when.condition)
        code: Code = []
        if not when.field.name:
            present = holds
        elif is_deferred(when):
            present = f"{self._scalars.local('f', when)} is not None or {holds}"
        else:
            present = f"{self._scalars.local('f', when)} is not None"
        if is_deferred(when) and stateful:
            unknown = refuse("depends on a variable, so it needs an Encoder", name)
            code.append(Block("if cells is None", unknown))
        flag = self._scalars.local("has", when)
        code += [f"{flag} = {present}", f'{chunk} = b""']
        code.append(Block(f"if {flag}", *self.present(when, body, flag)))
        wrong = refuse(
            f"must be there if {describe(when.condition)}, and None otherwise",
            name,
            FORMS.SequenceError if stateful else FORMS.EncodeError,
        )
        known = "cells is not None and " if stateful and not is_deferred(when) else ""
        differs = f"{flag} != {enclosed(test, self._scalars.text)}"
        body.checks.append(Block(f"if {known}{differs}", wrong))
        return code

    def present(self, when: When, body: Body, flag: str) -> Code:
        item, chunk = when.item, self._bytes(when)
        if not when.field.name and isinstance(run := when.steps[0], Run):
            return [f"{chunk} = bytes({run.size})"]
        value = self._scalars.local("f", when)
        if isinstance(item, Nest):
            return [f"{chunk} = {self._nested(item, when.steps)}({value}, cells)"]
        assert isinstance(item, Slot | Loop)
        if isinstance(item, Slot) and not item.extent:
            written = f"{item.codec.writer.name}({value})"
            return [f"{chunk} = {alone(item.codec, written)}"]
        return self.chunk(item, body, value, f"{flag} and ")

    def chunk(
        self, step: Slot | Loop, body: Body, value: str = "", guard: str = ""
    ) -> Code:
        """A list, or text, bytes or filler whose size varies."""
        extent, chunk, amount = (
            step.extent,
            self._bytes(step),
            self._scalars.local("n", step),
        )
        assert extent
        closed = step.closes if isinstance(step, Slot) else None
        if extent.align or (closed and closed.length):
            return []  # it waits until all before it is filled in
        allowed = amounts(extent)
        limits = f"{allowed.start}, {allowed.stop - 1}"
        unit = "items" if isinstance(step, Loop) and not extent.in_bytes else "bytes"
        name = dotted(step)
        if not step.field.name and extent.source:
            name, unit = extent.source.name, f"{unit} of filler"
        check = Block(
            f"if not {allowed.start} <= {amount} <= {allowed.stop - 1}",
            f"raise {FORMS.wrong_amount}({name!r}, {amount}, {unit!r}, {limits})",
        )
        source = (
            self.record.slot(extent.source, step.path[:-1]) if extent.source else None
        )
        if source and (self.fills.claims[source] > 1):
            problem = (
                f"needs another `{dotted(source)}` than the rest of the record does"
            )
            differs = (
                f"{guard}{plus(self._scalars.read(source), extent.adjust)} != {amount}"
            )
            body.checks.append(Block(f"if {differs}", refuse(problem, dotted(step))))
        if not step.field.name:
            return [] if closed else self._filler(step, extent, source, check)
        value = value or self._scalars.local("f", step)
        if isinstance(step, Slot):
            code = write(step.codec, value, chunk)
            code += [] if extent.measured else self._lengthened(step, allowed)
            code += [f"{amount} = len({chunk})", check]
        else:
            listed = f"{value} if type({value}) is list else {FORMS.as_list}({value})"
            written = f"{chunk} = {self._joined(step, value, amount)}"
            code = [f"{amount} = len({listed})", check, written]
            if extent.rest and (bits := step.field.bit_item) and bits.width < 8:
                wrong = refuse("leaves room for another item in its last byte", name)
                code.append(
                    Block(f"if -{amount} * {bits.width} % 8 >= {bits.width}", wrong)
                )
            if extent.in_bytes:
                code = [code[0], written, f"{amount} = len({chunk})", check]
        if source:
            code.append(self._scalars.set_number(source, plus(amount, -extent.adjust)))
        return code

    def _lengthened(self, slot: Slot, allowed: range) -> Code:
        assert slot.extent
        if isinstance(slot.codec.storage, Stretchable):
            return stretched(self._scalars, slot, allowed)
        code = self.padded(slot, str(allowed.start)) if allowed.start > 0 else []
        if is_sized_first(slot):
            needs, size = computed_amount(self._scalars, slot)
            code += needs + self.padded(slot, f"min({size}, {slot.extent.max})")
        return code

    def padded(self, slot: Slot, size: str) -> Code:
        """Lengthen text whose size varies, if it has a character that is trimmed."""
        text, chunk = slot.codec.storage, self._bytes(slot)
        if isinstance(text, Stretchable):
            return [f"{chunk} = {chunk}.ljust({size}, bytes(1))"]
        if not (isinstance(text, Text) and (pads := text.trim or text.trim_start)):
            return []
        pad = "ljust" if text.trim else "rjust"
        return [f"{chunk} = {chunk}.{pad}({size}, {pads[:1]!r})"]

    def _filler(
        self, step: Slot | Loop, extent: Extent, source: Slot | None, check: Block
    ) -> Code:
        amount = self._scalars.local("n", step)
        size = f"{amount} * {step.stride}" if isinstance(step, Loop) else amount
        written = f"{self._bytes(step)} = bytes({size})"
        if isinstance(step, Slot) and isinstance(step.codec.storage, Terminated):
            return [f"{self._bytes(step)} = {step.codec.storage.terminator!r}"]
        if extent.formula:
            needs, given = computed_amount(self._scalars, step)
            return [*needs, f"{amount} = {given}", check, written]
        if not source:
            return [f"{amount} = {extent.min}", written]
        return [
            f"{amount} = {plus(self._scalars.read(source), extent.adjust)}",
            check,
            written,
        ]

    def _plain_packer(self, loop: Loop) -> str:
        """For items that are records of plain numbers, all in one byte order."""
        assert isinstance(loop.item, Nest)
        slots = [it for it in loop.item.members if isinstance(it, Slot)]
        plain = [it.codec for it in slots if packs_as_is(it.codec)]
        storages = [it.storage for it in plain if has_own_code(it)]
        orders = {it.order for it in storages} - {""}
        whole = loop.stride and sum(it.size for it in storages) == loop.stride
        computes = any(
            isinstance(it, Run) and (it.rules or it.derived) for it in loop.steps
        )
        if not whole or len(orders) > 1 or computes:
            return ""
        return packer("".join(orders), "".join(it.codes[0] for it in storages))

    def _joined(self, loop: Loop, value: str, count: str) -> str:
        item = loop.item
        if loop.extent.until and isinstance(item, Nest | Slot):
            each = f"{self._nested(item, loop.steps, loop)}(item, cells)"
            marked = f"{helper(with_last)}({value}, {count})"
            last = self._scalars.local("last", loop)
            return f'b"".join([{each} for item, {last} in {marked}])'
        if isinstance(item, Nest):
            if pack := self._plain_packer(loop):
                return f'b"".join({ITERTOOLS.starmap}({pack}, {value}))'
            each = f"{self._nested(item, loop.steps)}(item, cells)"
            return f'b"".join([{each} for item in {value}])'
        assert isinstance(item, Slot)
        codec, storage = item.codec, packed_as(item.codec)
        if not (packs_as_is(codec) and has_own_code(codec)):
            value = f"map({codec.writer.name}, {value})"
        if loop.field.bit_item:
            return loop.field.bit_item.packed(value)
        if codec.writes_bytes:
            return f'b"".join({value})'
        if has_own_code(codec):
            layout = f'f"{storage.order or "<"}{{{count}}}{storage.codes[0]}"'
            return f"{STRUCT.pack}({layout}, *{value})"
        return f'b"".join([{alone(codec, "item")} for item in {value}])'
