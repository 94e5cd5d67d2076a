"""Print the walk over a record's fields: its length, its bounds, and the checks of its values.

`at` is the end of what has been walked, and `limit` what it must not pass.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....runtime.binary.rules import Fault
from ...code import Block, Code
from ...names import Namespace, identifier
from ..fields.storage import plus
from ..model import Extent, Length
from ..plan.layout import Loop, Run, Slot, Step, When
from ..plan.records import Plan, Record
from .detection import DetectionPrinter, anchor_name, position


@dataclass(frozen=True)
class Bounds:
    limit: str = "limit"
    owed: tuple[str, ...] = ()  # bytes that the remaining items of enclosing lists need


class WalkPrinter(DetectionPrinter):
    record: Record  # the one being printed

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.faults: dict[Fault, str] = {}

    @property
    def kind(self) -> str:
        name = f"KIND_{identifier(self.record.name).upper()}"
        return self.constants.name(name, str(self.record.kind))

    @property
    def lead(self) -> str:
        """The size of the record's first run."""
        return str(self.record.layout.lead.size)

    def stop(self, reason: str, size: str = "", fault: str = "", rest: str = "") -> str:
        facts = {"size": size, "fault": fault, "rest": rest}
        given = "".join(f", {name}={it}" for name, it in facts.items() if it)
        return f"return Stop({reason}, pos, last, {self.kind}{given})"

    def fault(self, reason: str, message: str, block: int = -1, total: int = -1) -> str:
        """The name of the constant that numbers it."""
        fault = Fault(reason, message, block, total)
        if fault not in self.faults:
            words = re.findall("[A-Za-z0-9]+", message.removeprefix("has a bad value"))
            name = "_".join(["", "FAULT", *words[:7]]).upper()
            self.faults[fault] = Namespace(self.faults.values()).take(name)
        return self.faults[fault]

    def number(self, slot: Slot) -> str:
        """A size or count, in a form that arithmetic cannot overflow."""
        return self.read(slot)

    def fetch(self, part: Run | Slot) -> Code:
        """Get at the values of a run or of a slot whose size varies."""
        return []

    def check(self, slot: Slot) -> tuple[Code, str, Code]:
        """What to do first, the test for a bad value, and what to do if the walk goes on."""
        raise NotImplementedError

    def items(self, loop: Loop, count: str, each: Block | None) -> Code:
        """A list. `each` is the loop over its items, unless the walk can do without."""
        raise NotImplementedError

    def needs_items(self, loop: Loop) -> bool:
        return self.record.has_checks(loop)

    def optional(self, optional: When, present: Block) -> Code:
        raise NotImplementedError

    def enter(self) -> Code:
        """Up to where the first run is fetched, and `size` is set if the record has a length."""
        structure = self.record.structure
        code: Code = []
        if self.size == self.lead:
            code += [
                f"after = pos + {self.lead}",
                Block("if after > end", self.stop("SHORT", self.lead)),
            ]
        elif self.record.layout.lead.size:
            code.append(
                Block(f"if pos + {self.lead} > end", self.stop("SHORT", self.lead))
            )
        code += self.fetch(self.record.layout.lead)
        return code + (self._length(structure.length) if structure.length else [])

    def _length(self, length: Length) -> Code:
        structure = self.record.structure
        value = self.number(self.record.slot(length.source))
        size = plus(value + f" * {length.unit}" * (length.unit > 1), length.adjust)
        detail = self.fault("bad-length", f"has an impossible `{length.source.name}`")
        least = self.lead if structure.fixed else structure.min_size
        checks = [
            Block(
                f"if not {least} <= size <= {length.max}",
                self.stop("IMPOSSIBLE", fault=detail),
            ),
            Block("if pos + size > end", self.stop("SHORT", "size")),
        ]
        if structure.fixed and self.record is not self.plan.frame:
            checks = [Block(f"if size != {self.lead}", *checks)]
        return [f"size = {size}", *checks]

    def walk(self) -> tuple[Code, Code]:
        """The rest of the walk, and the checks of values that wait until its end is known."""
        structure, layout = self.record.structure, self.record.layout
        if structure.fixed:
            return [], self._parts(layout.lead, Bounds())
        most = f"min(end, pos + {self.plan.definition.max_record})"
        code: Code = [f"limit = {'pos + size' if structure.length else most}"]
        code.append(f"at = {plus('pos', layout.lead.size)}")
        code += ["bad = 0  # the first fault"] * bool(self.record.checked)
        code += self._parts(layout.lead, Bounds()) + self._steps(
            layout.steps[1:], Bounds()
        )
        if not structure.length:
            code.append("size = at - pos")
        late = [Block("if bad", self.stop("FAULT", "size", "bad"))]
        return code, [*late] if self.record.checked else []

    @property
    def size(self) -> str:
        structure = self.record.structure
        return self.lead if structure.fixed and not structure.length else "size"

    @property
    def fields_end(self) -> str:
        return f"pos + {self.lead}" if self.record.structure.fixed else "at"

    def _steps(self, steps: Sequence[Step], bounds: Bounds) -> Code:
        code: Code = []
        for step in steps:
            if isinstance(step, When):
                test = self.holds(step.condition, self.record.layout, step.path[:-1])
                code += self.optional(
                    step, Block(f"if {test}", *self._steps(step.steps, bounds))
                )
                continue
            if self.is_anchored(step):
                code.append(f"{anchor_name(step.anchor)} = at")
            if isinstance(step, Run):
                code += self._advance(str(step.size), bounds) + self.fetch(step)
                code += self._parts(step, bounds)
            elif isinstance(step, Loop):
                code += self._list(step, bounds)
            elif step.extent:
                room = f"{plus(bounds.limit, -step.trailing)} - at"
                code += self._measure(step, step.extent, room)
                code += self._advance(f"n{step.anchor}", bounds) + self.fetch(step)
                code += self._check(step)
        return code

    def is_anchored(self, step: Run | Slot | Loop) -> bool:
        """Whether anything refers to the step's position."""
        if isinstance(step, Run):
            return not self.record.read.isdisjoint(step.parts)
        return step in self.record.read and (
            isinstance(step, Slot) or bool(step.stride)
        )

    def _advance(self, size: str, bounds: Bounds) -> Code:
        if self.record.structure.length:
            overrun = self._bad_length("has fields that overrun its length")
        else:
            overrun = self.stop("SHORT", "at - pos", rest=" + ".join(bounds.owed))
        return [f"at += {size}", Block(f"if at > {bounds.limit}", overrun)]

    def _bad_length(self, message: str) -> str:
        status, size = (
            ("FAULT", "size")
            if self.record.structure.length
            else ("IMPOSSIBLE", "at - pos")
        )
        return self.stop(status, size, self.fault("bad-length", message))

    def _measure(self, step: Slot | Loop, extent: Extent, rest: str) -> Code:
        if extent.fixed:
            return [f"n{step.anchor} = {extent.min}"]
        if extent.source:
            rest = plus(
                self.number(self.record.slot(extent.source, step.path[:-1])),
                extent.adjust,
            )
        return [f"n{step.anchor} = {rest}", self._within_limits(step, extent)]

    def _within_limits(self, step: Slot | Loop, extent: Extent) -> Block:
        what = "size" if isinstance(step, Slot) else "count"
        wrong = self._bad_length(f"has an impossible {what} of `{'.'.join(step.path)}`")
        return Block(f"if not {extent.min} <= n{step.anchor} <= {extent.max}", wrong)

    def _list(self, loop: Loop, bounds: Bounds) -> Code:
        count, end = f"n{loop.anchor}", plus(bounds.limit, -loop.trailing)
        if loop.stride:
            # Rounded up, so that bytes left over are an overrun.
            code = self._measure(
                loop, loop.extent, f"-((at - ({end})) // {loop.stride})"
            )
            code += self._advance(
                f"{count} * {loop.stride}", replace(bounds, limit=end)
            )
            return code + self._strided(loop, count, bounds)
        if loop.extent.rest:
            body = [
                *self._steps(loop.steps, replace(bounds, limit=end)),
                f"{count} += 1",
            ]
            each = self.items(loop, count, Block(f"while at < {end}", *body))
            return [f"{count} = 0", *each, self._within_limits(loop, loop.extent)]
        left = f"left{loop.anchor}"
        owed = (*bounds.owed, f"{left} * {loop.field.item_min_size}")
        body = [f"{left} -= 1", *self._steps(loop.steps, replace(bounds, owed=owed))]
        each = self.items(loop, count, Block(f"while {left}", *body))
        return [*self._measure(loop, loop.extent, ""), f"{left} = {count}", *each]

    def _strided(self, loop: Loop, count: str, bounds: Bounds) -> Code:
        if not self.needs_items(loop):
            return self.items(loop, count, None)
        (run,) = loop.steps
        assert isinstance(run, Run)
        start = plus(anchor_name(loop.anchor), loop.offset)
        places = f"range({start}, {start} + {count} * {loop.stride}, {loop.stride})"
        body = self.fetch(run) + self._parts(run, bounds)
        return self.items(
            loop, count, Block(f"for {anchor_name(run.anchor)} in {places}", *body)
        )

    def _parts(self, run: Run, bounds: Bounds) -> Code:
        code: Code = []
        for part in run.parts:
            if isinstance(part, Loop):
                code += self._strided(part, str(part.extent.min), bounds)
            else:
                code += self._check(part)
        return code

    def _check(self, slot: Slot) -> Code:
        if slot not in self.record.checked:
            return []
        problem = slot.codec.storage.fault or "is out of range for a time"
        detail = self.fault("bad-value", f"has a bad value: `{slot.name}` {problem}")
        before, test, repair = self.check(slot)
        if self.record.structure.fixed:
            return [*before, Block(f"if {test}", self.stop("FAULT", self.size, detail))]
        return [
            *before,
            Block(f"if {test}", f"bad = bad or {detail}", *repair),
        ]

    def covered(self, slot: Slot) -> tuple[str, str]:
        """The start and end of what a checksum covers."""
        checksum = slot.field.checksum
        assert checksum
        if checksum.after:
            return position(slot, slot.codec.storage.size), self.fields_end
        return plus("pos", checksum.start), position(slot)
