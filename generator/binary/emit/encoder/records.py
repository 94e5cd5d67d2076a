"""Print the function that encodes a structure: its fields, its framing, its place in a stream.

`cells` is the parser's own list of state, or None for a record by itself. It changes only after
every check has passed.
"""

from __future__ import annotations

from itertools import takewhile
from typing import assert_never

from .....runtime.encode.endings import size_with_length
from ....code import Block, Code, helper, plus
from ...expressions import negation
from ...libraries import FORMS, STREAM
from ...model import Condition, FieldRef, Length, conjuncts, operands
from ...plan.layout import Run, Slot
from ...plan.records import BlockCells
from ...program import Assign, Effect, Emit, Keep, Program
from ..kinds import kind_text
from ..python import kept
from .detection import Detection
from .fields import Body, Fields, Functions, describe
from .fills import amounts, uses_variables
from .scalars import Scalars, alone, dotted, refuse


class RecordEncoder:
    def __init__(
        self,
        program: Program,
        scalars: Scalars,
        detection: Detection,
        functions: Functions,
    ) -> None:
        self.plan, self.record, self.fills = program.plan, scalars.record, scalars.fills
        self._own = self.plan.records[self.record.kind]  # a container's is another
        self._effects = program.procedures[self._own].effects
        self._scalars, self._fields = scalars, Fields(scalars, functions)
        self.detection, self.kind = detection, kind_text(self.record)

    def code(self) -> Code:
        layout = self.record.layout
        body = Body(layout.steps, self._fields.unpack(layout.members, "record"))
        self._fields.convert_runs(body)
        self._totals(body)
        rest = next(
            (
                step
                for step in layout.steps
                if isinstance(step, Slot)
                and step.field.rest
                and not step.field.name
                and self.record.structure.length
                and len(step.path) == 1
            ),
            None,
        )
        self._fields.convert_varying(body, later=rest)
        tail = self._measure_record(body, rest)
        closing = self._closing_checksum()
        for slot in self.fills.checksums:
            if slot in self.fills.ignored and slot is not closing:
                body.code.append(self._scalars.set_number(slot, "0"))
        self._fields.pack(body, without=closing)
        for slot in self.fills.checksums:
            body.code += self._checksum(slot, slot is closing)
        code = body.code + tail + body.checks
        code += self._count() + self._conditions(stateful=False) + self._in_stream()
        return [*code, "return data"]

    def _totals(self, body: Body) -> None:
        """A trailer by itself keeps the totals that it is given."""
        slots: dict[Slot, list[str]] = {}
        for cells in self.plan.blocks:
            if cells.block.trailer == self.record.name:
                for cell, total in zip(cells.totals, cells.block.totals):
                    slot = self.record.slot(total.target)
                    value = plus(f"cells[{cell}]", total.adjust)
                    slots.setdefault(slot, []).append(
                        _wrapped(value, slot, total.decimal_modulus)
                    )
        for slot, (first, *others) in slots.items():
            if slot not in self.fills.ignored:
                body.code.append(
                    Block("if cells is None", *self._scalars.convert(slot))
                )
                body.code.append(Block("else", *self._total(slot, first)))
            if others or self.fills.claims[slot] > 1:
                stored = self._scalars.read(slot)
                differs = " or ".join(f"{stored} != {it}" for it in (first, *others))
                wrong = refuse(
                    "cannot equal its total", dotted(slot), FORMS.SequenceError
                )
                body.checks.append(
                    Block(f"if cells is not None and ({differs})", wrong)
                )

    def _total(self, slot: Slot, total: str) -> Code:
        held = slot.codec.valid_counts or slot.codec.writable
        if not slot.codec.checked:
            return [self._scalars.set_number(slot, total)]
        problem = 'f"cannot hold the total {total}"'
        return [
            f"total = {total}",
            Block(
                f"if not {held[0]} <= total <= {held[-1]}",
                f"raise {FORMS.EncodeError}({problem}, {dotted(slot)!r})",
            ),
            self._scalars.set_number(slot, "total"),
        ]

    def _measure_record(self, body: Body, rest: Slot | None) -> Code:
        """Fill in the length. Gives the code that adds a tail, if its unit needs one."""
        structure = self.record.structure
        size = self._size_before_length(body, rest)
        if not (length := structure.length):
            if not structure.fixed:
                most = self.plan.definition.max_record
                varying = [it.name for it in structure.fields if not it.fixed]
                body.code += [f"size = {size}", _size_check(varying[-1], 1, most)]
            return []
        slot, unit, adjust = self.record.slot(length.source), length.unit, length.adjust
        held = slot.codec.writable
        low = max(1, held[0] * unit + adjust)
        high = min(length.max, held[-1] * unit + adjust)
        value, odd = divmod(structure.min_size - adjust, unit)
        if structure.fixed and low <= structure.min_size <= high and not odd:
            body.code.append(self._scalars.set_number(slot, str(value)))
            return []
        body.code.append(f"size = {size}")
        counted, tail = plus("size", -adjust), Code()
        if rest:
            body.code += self._rest_filler(rest, length, slot)
        if unit > 1 and length.skip_tails and not any(f.rest for f in structure.fields):
            body.code += [f"tail = -({counted}) % {unit}", "size += tail"]
            tail = ["data += bytes(tail)"]
        elif unit > 1:
            body.code += self._round_up_text(body, f"-({counted}) % {unit}")
            problem = (
                f'f"counts units of {unit} bytes, so it cannot give {{size}} bytes"'
            )
            wrong = f"raise {FORMS.EncodeError}({problem}, {dotted(slot)!r})"
            body.code.append(Block(f"if ({counted}) % {unit}", wrong))
        if slot.extent and not length.counts_rest:
            write = slot.codec.storage.writer().name
            body.code.append(
                f"size = {helper(size_with_length)}(size, {adjust}, {write})"
            )
        body.code.append(_size_check(dotted(slot), low, high))
        body.code.append(
            self._scalars.set_number(
                slot, f"({counted}) // {unit}" if unit > 1 else counted
            )
        )
        if length.counts_rest:
            body.code.append(f"size += len({self._scalars.local('s', slot)}) - 1")
            body.code.append(_size_check(dotted(slot), low, high))
        return tail

    def _size_before_length(self, body: Body, rest: Slot | None = None) -> str:
        """Without `rest`. A varint length is not known yet, and counts as one byte."""
        length = self.record.structure.length
        source = self.record.slot(length.source) if length else None
        known = [it for it in body.steps if it is not rest and it is not source]
        return self._fields.size_of(known, 1 if source and source.extent else 0)

    def _round_up_text(self, body: Body, lacking: str) -> Code:
        """Pad text that takes the rest of the record to a whole unit of the length."""
        for step in body.steps:
            is_own = isinstance(step, Slot) and len(step.path) == 1
            if is_own and isinstance(step, Slot) and step.field.rest and step.extent:
                wanted = f"min({self._scalars.local('n', step)} + {lacking}, {step.extent.max})"
                if padding := self._fields.padded(step, wanted):
                    return [*padding, f"size = {self._size_before_length(body)}"]
        return []

    def _rest_filler(self, rest: Slot, length: Length, slot: Slot) -> Code:
        """It keeps the record as long as the given length says, if the fields leave room."""
        assert rest.extent
        amount, most = self._scalars.local("n", rest), min(rest.extent.max, length.max)
        given = plus(f"{self._scalars.read(slot)} * {length.unit}", length.adjust)
        least = str(rest.extent.min)
        if length.unit > 1:
            least += (
                f" + -({plus('size', rest.extent.min - length.adjust)}) % {length.unit}"
            )
        return [
            f"{amount} = {given} - size",
            Block(
                f"if not {rest.extent.min} <= {amount} <= {most}", f"{amount} = {least}"
            ),
            f"{self._scalars.local('b', rest)} = bytes({amount})",
            f"size += {amount}",
        ]

    def _closing_checksum(self) -> Slot | None:
        """The usual case: one that ends the record, so that it can be appended."""
        last = self.record.layout.steps[-1]
        match self.fills.checksums:
            case [slot] if isinstance(last, Run) and slot in last.parts[-1:]:
                return slot
        return None

    def _checksum(self, slot: Slot, closing: bool) -> Code:
        steps, (checksum, storage) = self.record.layout.steps, slot.checksum
        before = list(takewhile(lambda it: it.anchor != slot.anchor, steps))
        start = self._fields.size_of(before, slot.offset)
        end = self._fields.size_of(before, slot.offset + slot.codec.storage.size)
        covered = f"data[{checksum.start or ''} : {'' if closing else start}]"
        covered = f"data[{end} :]" if checksum.after else covered.replace("[ : ]", "")
        value = checksum.in_rows(covered, storage)
        if self.fills.circular:
            problem = "is wrong, and cannot be filled in: checksums cover each other"
            wrong = refuse(problem, dotted(slot))
            return [Block(f"if {self._scalars.read(slot)} != {value}", wrong)]
        code: Code = [self._scalars.set_number(slot, value)]
        packed = alone(slot.codec, self._scalars.item[slot])
        if closing:
            return [*code, f"data += {packed}"]
        return [*code, f"data = data[: {start}] + {packed} + data[{end} :]"]

    def _count(self) -> Code:
        expect = self.record.structure.expect
        if not (expect and expect.count.source):
            return []
        slot, allowed = self.record.slot(expect.count.source), amounts(expect.count)
        low, high = allowed.start, allowed.stop - 1
        what = f"announced `{expect.structure}`"
        return [
            f"count = {plus(self._scalars.read(slot), expect.count.adjust)}",
            Block(
                f"if not {low} <= count <= {high}",
                f"raise {FORMS.wrong_amount}({dotted(slot)!r}, count, {what!r}, {low}, {high})",
            ),
        ]

    def _conditions(self, *, stateful: bool) -> Code:
        return [
            self._require(term)
            for term in conjuncts(self.record.structure.full_condition)
            if uses_variables(term) == stateful and term not in self._scalars.settled
        ]

    def _require(self, term: Condition) -> Block:
        field = next((it.name for it in operands(term) if isinstance(it, FieldRef)), "")
        wrong = refuse(f"breaks the condition that {describe(term)}", field)
        if uses_variables(term):
            problem = f"can only come while {describe(term)}"
            wrong = refuse(problem, field, FORMS.SequenceError)
        return Block(f"if {self._scalars.text(negation(term.expression))}", wrong)

    def _in_stream(self) -> Code:
        by_itself, rivals = self.detection.checks(self.record)
        code = self._announced_order()
        for cells in self.plan.blocks:
            code += self._block_order(cells)
        code += self._conditions(stateful=True)
        code += self._action_checks()
        effects = self._seam() + [
            line for it in self._effects for line in self._effect(it)
        ]
        if by_itself == rivals:
            return by_itself + _unless_alone(code + effects)
        return [
            Block("if cells is None", *by_itself, "return data"),
            *code,
            *rivals,
            *effects,
        ]

    def _action_checks(self) -> Code:
        structure = self.record.structure
        code: Code = []
        for it in structure.updates:
            if it.known:
                wrong = refuse(f"gives no value that `{it.variable.name}` can hold", "")
                code.append(
                    Block(f"if {self._scalars.text(negation(it.known))}", wrong)
                )
        if structure.discard:
            code.append(Block("if cells is not None", refuse("would be dropped", "")))
        return code

    def _effect(self, it: Effect) -> Code:
        text = self._scalars.text
        match it:
            case Assign(target, value, op):
                return [f"{text(target)} {op}= {text(value)}"]
            case Keep(variable):
                return [f"{text(variable)} = {kept(it, text(variable), text)}"]
            case Emit():
                return []
        assert_never(it)

    def _announced_order(self) -> Code:
        cell = self.plan.announced_cell
        if cell is None or not self.plan.announced:
            return []
        waiting = f"raise {STREAM.still_announced}(cells[{cell}], Parser.STRUCTURES[cells[{cell + 1}]])"
        if self._own not in self.plan.announced:
            return [Block(f"if cells[{cell}]", waiting)]
        unannounced = refuse(
            "is not announced by a record before it", "", FORMS.SequenceError
        )
        code: Code = [Block(f"if not cells[{cell}]", unannounced)]
        if len(self.plan.announced) > 1:
            structure = self.record.structure
            named = (
                self.plan.by_name[structure.stream] if structure.detected else self._own
            )
            code.append(Block(f"if cells[{cell + 1}] != {kind_text(named)}", waiting))
        return code

    def _block_order(self, cells: BlockCells) -> Code:
        block, name = cells.block, self.record.name
        if name == block.header and block.required:
            test, problem = "", f"comes before the `{block.trailer}` of the one before"
        elif name == block.trailer and block.header is not None:
            test, problem = "not ", f"comes without a `{block.header}`"
        else:
            return []
        wrong = refuse(problem, "", FORMS.SequenceError)
        return [Block(f"if {test}cells[{cells.open}]", wrong)]

    def _seam(self) -> Code:
        if not self.detection.has_seams:
            return []
        arguments, fill = ["data"], self.record.structure.fill
        short = self.detection.is_short(self.record)
        if short:
            arguments += [self.detection.in_stream, self.kind, "cells"]
        if fill:
            arguments.append(f"fill={fill.byte or 0}")
        if fill and fill.align:
            arguments.append(f"align={fill.align}")
        join = (
            f"data = seams.{'join_short' if short else 'join'}({', '.join(arguments)})"
        )
        always = short or fill or self.detection.aligns
        return [
            f"seams: {STREAM.Seams} = cells[-1]",
            join if always else Block("if seams.watching", join),
        ]


def _unless_alone(code: Code) -> Code:
    match code:
        case [Block(head=head, body=body)]:
            return [
                Block(f"if cells is not None and {head.removeprefix('if ')}", *body)
            ]
    return [Block("if cells is not None", *code)] if code else []


def _wrapped(total: str, slot: Slot, modulus: int | None) -> str:
    """A binary field holds a total modulo its range, and a decimal one a sum's last digits."""
    if modulus:
        return f"{total} % ({modulus} if {total} >= 0 else -{modulus})"
    if slot.codec.storage.checked:
        return total
    held = slot.codec.storage.range
    return plus(f"({plus(total, -held.start)}) % {held.stop - held.start}", held.start)


def _size_check(field: str, low: int, high: int) -> Block:
    wrong = f"raise {FORMS.wrong_size}({field!r}, size, {low}, {high})"
    return Block(f"if not {low} <= size <= {high}", wrong)
