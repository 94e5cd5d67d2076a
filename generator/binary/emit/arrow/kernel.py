"""Print the program for the Arrow companion: a Numba kernel that notes where the records lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from ....code import Block, Code, bare, constant, plus, when
from ...columns import Notes
from ...expressions import (
    Between,
    Constant,
    Expression,
    Fact,
    FieldRef,
    Not,
    Relation,
    domain,
    negation,
)
from ...expressions.formula import opposite
from ...fields.storage import Fallible
from ...libraries import FOUND, READING, RULES, columnar
from ...plan.dispatch import Values
from ...plan.layout import Loop, Run, anchor_name, walk, walk_steps
from ...plan.records import Plan, Record
from ...program import (
    Abandon,
    Anchor,
    Assign,
    Branch,
    Check,
    Compute,
    Dispatch,
    Emit,
    Enter,
    Extend,
    Items,
    Keep,
    Load,
    Maybe,
    Measure,
    Procedure,
    Program,
    Require,
    Step,
    Stop,
    Tally,
    Try,
    Verify,
)
from ..kinds import kind_table, kind_text
from ..python import strided_head
from ..searches import scan_name
from .expressions import Heap, KernelText, as_word, load

_ZEROS = columnar("zeros")
_LARGEST_TABLE = 1 << 16


def _decided(dispatch: Dispatch) -> dict[int, Record]:
    return {
        value: first.record
        for values, (first, *_) in dispatch.cases.items()
        for value in values
        if 0 <= value < _LARGEST_TABLE and isinstance(first, Try) and not first.test
    }


def tabled(dispatch: Dispatch, cases: dict[Values, Code]) -> Code:
    """A table gives the kind wherever the tag alone decides: no branch to mispredict."""
    tag = dispatch.name
    decided = {value: kind_text(it) for value, it in _decided(dispatch).items()}
    code: Code = []
    if len(decided) > 1:
        size = max(256, max(decided) + 1)
        pairs = ", ".join(f"{value}: {kind}" for value, kind in decided.items())
        table = constant("KINDS", f"{FOUND.kind_table}({{{pairs}}}, {size}, -1)")
        kind = f"{table}[{tag}]"
        code = [Block(f"if 0 <= {tag} < {size} and {kind} >= 0", f"return {kind}")]
        cases = {
            values: it for values, it in cases.items() if set(values) - decided.keys()
        }
    for values, it in cases.items():
        test = " or ".join(f"{tag} == {as_word(value)}" for value in values)
        code.append(when(f"({test})" if len(values) > 1 else test, *it))
    return code


def lead_size(program: Program) -> str:
    """Where the tag alone decides, it gives that too: the next record then waits for one load less."""
    match program.detection:
        case [Dispatch() as it] if not program.plan.announced:
            decided = _decided(it)
            if len(decided) == sum(map(len, it.cases)) > 1:
                sizes = {tag: own.layout.lead.size for tag, own in decided.items()}
                given = f"{sizes}, {max(sizes) + 1}, 0"
                table = constant("TAG_LEADS", f"{FOUND.kind_table}({given})")
                return f"{table}[{load(it.tag.storage, plus('pos', it.tag.offset))}]"
    leads = [it.layout.lead.size for it in program.plan.records]
    return constant("LEADS", f"np.array({leads}, np.int32)") + "[kind]"


def stopping(reason: str, *facts: str) -> str:
    arguments = ", ".join((getattr(RULES, reason), "pos", "last", *facts))
    return f"return {columnar('state').stopped}({arguments}), found"


def omits_zeros(plan: Plan) -> bool:
    return any(record.layout.cut for record in plan.records)


def padding(plan: Plan) -> int:
    """The zeros after the data."""
    steps = (it for record in plan.records for it in walk_steps(record.layout.steps))
    return 64 + max(it.size for it in steps if isinstance(it, Run))


class KernelEmitter:
    """For one structure. It names neither its kind nor its size, so that equal code is shared."""

    def __init__(self, plan: Plan, record: Record, heap: Heap, notes: Notes) -> None:
        self._plan, self._record = plan, record
        self._text = KernelText(plan, record, heap)
        self._notes, self._levels = notes, notes.levels
        self._faults: dict[Expression, str] = {}  # numbered at first, then by `share`
        self._absent: set[object] = set()  # lines that precede the enclosing `Maybe`

    @property
    def _hole(self) -> str:
        """Where absent values are read. `end` may lie before the end of the data."""
        plan = self._plan
        if not (plan.level or plan.placed("end")):
            return "end + 1"
        if omits_zeros(plan):
            return f"{_ZEROS.stored_hole}(data)"
        return f"len(data) - {padding(plan) - 1}"

    def share(self, group: Sequence[KernelEmitter]) -> None:
        """Print for all of `group`, whose bodies were equal. Their faults may differ."""
        for faults in zip(*(list(it._faults) for it in group)):
            text = self._text(faults[0])
            if len(set(faults)) > 1:
                own = {it._record.kind: it._text(f) for it, f in zip(group, faults)}
                text = kind_table(self._plan, "FAULTS", own, 0) + "[kind]"
            self._faults[faults[0]] = text

    def body(self, it: Procedure) -> Code:
        if it.bulk and not self._levels:
            notes = f"{FOUND.note_run}(starts[found:], kinds[found:], count, pos, lead, kind)"
            enter, leave = self.code(it.bulk.enter), self.code(it.bulk.leave)
            return [*enter, notes, "found += count", *leave, "continue"]
        code = self.code([*it.enter, *it.measure, *it.walk, *it.checks])
        if it.checks and isinstance(it.checks[-1], Stop):
            return code
        code += self._room(None, self._record.structure.submits) + self.code(it.effects)
        if self._levels:
            code = ["taped = tape[0]", *code, "tape[0] = taped"]
        return [*code, *self.code([*it.leave, *it.close]), "continue"]

    def code(self, steps: Sequence[Step]) -> Code:
        return [line for step in steps for line in self._step(step)]

    def _step(self, it: Step) -> Code:
        text = self._text
        match it:
            case Assign(target, value, op):
                return [f"{text(target)} {op}= {bare(text(value))}"]
            case Branch(test, steps):
                return [when(text(test), *self.code(steps))]
            case Stop(reason, size, fault, rest):
                named = {"size": size, "rest": rest}
                facts = [f"{name}={text(it)}" for name, it in named.items() if it]
                if fault:
                    facts.append(f"fault={self._fault(fault)}")
                return [stopping(reason, "kind", *facts)]
            case Anchor(number, used):
                return [f"{anchor_name(number)} = at"] if used else []
            case Measure(_, measured, found, limit, steps):
                amount = measured.measure_in_kernels(text(limit))
                return [f"{found.name} = {amount}", *self.code(steps)]
            case Extend(run, given):
                name = anchor_name(run.anchor)
                place = f"data, at - {given.name}, {given.name}"
                full = self._step(Stop("FULL", Constant(run.size)))
                return [
                    f"{name} = {_ZEROS.zero_extended}({place}, {run.size})",
                    Block(f"if {name} < 0", *full),
                ]
            case Load():
                return []  # values are read where they lie
            case Check(_, if_bad):
                return [Block(f"if {self._is_bad(it)}", *self._step(if_bad))]
            case Require(rule, if_bad):
                return [Block(f"if {text(negation(rule.test))}", *self._step(if_bad))]
            case Compute():
                return self._compute(it)
            case Verify(slot, start, end, if_wrong):
                checksum, storage = slot.checksum
                right = checksum.in_kernels(text(start), text(end), storage)
                is_wrong = f"{storage.load(slot.position)} != {right}"
                return [Block(f"if {is_wrong}", *self._step(if_wrong))]
            case Items():
                return self._items(it)
            case Maybe():
                return self._maybe(it)
            case Abandon(flag):
                return [f"{flag.name} = 1", "break"]
            case Keep(variable, value, index) if index:
                at = f"(cells[{self._plan.cell(variable)}] >> 32) + ({text(index)})"
                return [f"heap[{at}] = {text(value)}"]
            case Keep(variable, value):
                return [f"cells[{self._plan.cell(variable)}] = {self._word(value)}"]
            case Emit():
                return [
                    "starts[found] = pos",
                    "kinds[found] = kind",
                    "found += 1",
                    *self._note(None),
                ]
            case Enter(level, start, end):
                place = f"{text(start)}, {text(end)}, {text(end)}, True, -1, origin"
                return [
                    f"inner, found = {scan_name(level)}(data, {place}, found, vectors)",
                    f"reason, {text(start)}, inner_last = inner[:3]",
                    Block("if inner_last >= 0", "last = inner_last"),
                ]
            case Tally(what, amount):
                return [f"{what}[kind] += {text(amount)}"]
        assert_never(it)

    def _fault(self, it: Expression) -> str:
        if not isinstance(it, Constant):
            return self._text(it)
        return self._faults.setdefault(it, str(len(self._faults)))

    def _is_bad(self, it: Check) -> str:
        slot, codec = it.slot, it.slot.codec
        storage, valid = codec.storage, codec.valid_counts
        if valid is None:
            assert isinstance(storage, Fallible)
            tests = [storage.load_bad(slot.position, f"n{slot.anchor}")]
        else:
            value = FieldRef(slot.path, codec)
            outside = Not(Between(value, Constant(valid[0]), Constant(valid[-1])))
            nulls = (Relation("!=", value, Constant(it)) for it in codec.nulls)
            tests = [self._text(outside), *map(self._text, nulls)]
        if codec.null_fills:
            tests.append(self._text(Not(Fact("filled", slot.path))))
        return " and ".join(tests)

    def _compute(self, it: Compute) -> Code:
        formula, text = it.node.formula, self._text
        word, flag = f"word{it.node.number}", f"has{it.node.number}"
        code: Code = []
        if word in self._notes:
            code.append(f"{word} = {text.word(formula.value)}")
        if flag in self._notes:
            code.append(f"{flag} = 1")
        unset: Code = [f"{name} = 0" for name in (word, flag) if name in self._notes]
        if code and formula.present:
            code = [Block(f"if {text(formula.present)}", *code)]
        if it.if_bad:
            bad = Block(f"if {text(opposite(formula.sound))}", *self._step(it.if_bad))
            code = [bad, Block("else", *code)] if code else [bad]
        return [*unset, *code] if formula.known else code

    def _word(self, it: Expression) -> str:
        """What a variable's cell holds."""
        if domain(it) == "bytes" and not isinstance(it, Constant):
            return f"{READING.keep_span}({self._text(it)}, heap, cells)"
        return self._text.word(it)

    def _items(self, it: Items) -> Code:
        loop = it.loop
        if it.more:
            head = f"while {self._text(it.more)}"
        elif self._record.has_checks(loop) or any(
            it in self._levels for it in walk(loop)
        ):
            head = strided_head(loop, self._text(it.count))
        else:
            return []
        code = self._inner(it.steps, [])  # each item sets its own
        return [Block(head, *code, *self._room(loop), *self._note(loop))]

    def _inner(self, steps: Sequence[Step], absent: Code) -> Code:
        outer, self._absent = self._absent, set(absent)
        code, self._absent = self.code(steps), outer
        return code

    def _maybe(self, it: Maybe) -> Code:
        anchors, numbers = self._notes.within(it.node)
        before: Code = [f"{name} = {self._hole}" for name in anchors]
        before += (f"{name} = 0" for name in numbers)
        present = self._inner(it.steps, before)
        if (flag := f"has{it.node.anchor}") in self._notes:
            present.append(f"{flag} = 1")
        head = f"{'while' if it.can_abandon else 'if'} {self._text(it.test)}"
        if it.can_abandon:
            present.append("break")
        code: Code = [line for line in before if line not in self._absent]
        code.append(Block(head, *present or ["pass"]))
        if it.unless and any(node in self._levels for node in walk(it.node)):
            noted = f"noted{it.node.anchor}"  # its items must leave the tape again
            code, before = [f"{noted} = taped", *code], [*before, f"taped = {noted}"]
        return [*code, when(it.unless.name, *before)] if it.unless and before else code

    def _note(self, loop: Loop | None) -> Code:
        if not (level := self._levels.get(loop)):
            return []
        entry = [level.number, *map(self._text, level.marks)]
        notes = (f"tape[{plus('taped', n)}] = {mark}" for n, mark in enumerate(entry))
        return [*notes, f"taped += {len(entry)}"]

    def _room(self, loop: Loop | None, times: int = 1) -> Code:
        if not (level := self._levels.get(loop)):
            return []
        full = f"taped + {times * (1 + len(level.marks))} > len(tape)"
        return [Block(f"if {full}", *self._step(Stop("FULL")))]
