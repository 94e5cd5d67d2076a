"""Print the program for the row module: `struct` unpacks each run, and records are named tuples."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import assert_never

from ....code import Block, Code, bare, when
from ....render import comment
from ...expressions import (
    Constant,
    Expression,
    Fact,
    FieldRef,
    Item,
    Local,
    Search,
    Variable,
    add,
    negation,
    parts,
)
from ...expressions.formula import opposite
from ...fields.storage import Fallible
from ...libraries import FRAMING, RULES
from ...plan.layout import (
    Case,
    Loop,
    Path,
    Run,
    Slot,
    anchor_name,
    walk_steps,
)
from ...plan.records import Plan, Record
from ...plan.uses import fact_local, list_of
from ...program import (
    FOUND,
    KIND,
    LEAD,
    POS,
    Abandon,
    Anchor,
    Assign,
    Branch,
    Bulk,
    Check,
    Compute,
    Emit,
    Enter,
    Extend,
    Items,
    Keep,
    Load,
    Maybe,
    Measure,
    Procedure,
    Require,
    Step,
    Stop,
    Tally,
    Verify,
)
from ..kinds import kind_text
from ..python import (
    Read,
    filled_test,
    item_start,
    kept,
    load,
    python_text,
    strided_head,
)
from ..searches import entry_text, scan_name
from .unpacking import Unpacker
from .values import Scope, Values, record_text

_LONGEST_CHAIN = 32  # of `elif`, which Python parses by recursion
_MOST_LOCAL_COUNTERS = 32  # locals are quicker, but each costs every call of the scan


class RowEmitter:
    """For one structure. Code that `is_shared` with others has `kind` and `lead` as locals."""

    def __init__(
        self, plan: Plan, record: Record, scope: Scope, is_shared: bool = False
    ) -> None:
        self._plan, self._record, self._scope = plan, record, scope
        self._buffer = record.layout.buffer
        self._values = Values(record, scope, self.text)
        self._is_shared, self._constants = is_shared, {FOUND.name: "len(out)"}
        if not is_shared:
            self._constants[KIND.name] = kind_text(record)
            self._constants[LEAD.name] = str(record.layout.lead.size)
        self._idle_anchors = set(_read_while_walked(record))
        self._unpacker = Unpacker(record, self._values)
        self._is_apart = False  # in a function of its own

    def body(self, it: Procedure) -> Code:
        steps, title = _before_effects(it), f"# Structure: {comment(self._record.name)}"
        if isinstance(steps[-1], Stop):
            return [title, *self._steps(steps)]
        if it.bulk and (code := self._bulk(it.bulk)):
            return [title, *code, "continue"]
        steps += *it.effects, *it.leave, *it.close
        return [title, *self._steps(steps), "continue"]

    def taking(self, it: Procedure) -> Code:
        """The body of a function that takes a record whose first run has arrived, and gives its end."""
        self._is_apart = True
        self._constants["after"] = self.text(add(POS, LEAD))
        steps = [*_before_effects(it)[len(_arrival(it)) :], *it.effects, *it.leave]
        match steps:
            case [*others, Assign(Local("pos"), Local("at"), "")]:
                # To mypy, `at` is `Any` once an unpacked size has been added.
                return [*self._steps(others), "after: int = at", "return after"]
            case [*others, Assign(Local("pos"), value, "" | "+" as op)]:
                after = self.text(add(POS, value) if op else value)
                return [*self._steps(others), f"return {bare(after)}"]
        return [*self._steps(steps), "return pos"]

    def calling(self, it: Procedure, call: str) -> Code:
        """The end of a chunk is the usual stop, so the scan tests for that without an exception."""
        arrived = self._steps(_arrival(it))
        return [*arrived, f"pos = {call}", *self._steps(it.close), "continue"]

    def text(self, expression: Expression) -> str:
        return python_text(expression, self._leaf)

    def _leaf(self, it: Read) -> str:
        match it:
            case FieldRef():
                return self._values.read(self._record.slot(it))
            case Variable():
                return self._scope.variables[it]
            case Fact("filled", path):
                slot = self._record.layout.slots[path]
                return filled_test(
                    slot, anchor_name(slot.anchor), self._buffer(slot.anchor)
                )
            case Fact(what):
                name = fact_local(self._record.layout, it)
                return f"({name} != 0)" if what == "has" else name
            case Item(field, index):
                loop = list_of(self._record.layout, slot := self._record.slot(field))
                start = item_start(loop, anchor_name(loop.anchor), index, self.text)
                return load(
                    slot.codec.storage, start, slot.offset, self._buffer(loop.anchor)
                )
            case Local(name):
                return self._constants.get(name, name)
            case Search():
                return self._search(it)
        assert_never(it)

    def _search(self, it: Search) -> str:
        first, last = self.text(it.terms[0]), self.text(it.terms[-1])
        entry = entry_text(self._plan)
        match it.op:
            case "may_start" if self._plan.level:
                return f"{entry}.occurs(data, {first}, {last}, end)"
            case "may_start":
                reach = self.text(add(it.terms[1], self._plan.entry_search.width - 1))
                return (
                    f"({reach} > end or _ENTRY.find(data, {first}, {reach}) < {last})"
                )
            case "starts":
                return f"{entry}.fits(data, {first}, end)"
            case "fill_end":
                return f"{FRAMING.fill_end}(data, pos, {first}, {last})"
        assert_never(it.op)

    def _steps(self, steps: Sequence[Step]) -> Code:
        code: Code = []
        for switch, run in groupby(steps, _switch_of):
            if switch:
                code += self._maybe(*(it for it in run if isinstance(it, Maybe)))
            else:
                code += (line for step in run for line in self._step(step))
        return code

    def _step(self, it: Step) -> Code:
        match it:
            case Assign(Local("size"), value, "") if self._is_apart:
                return [f"size: int = {self.text(value)}"]
            case Assign(target, value, op):
                return [f"{self.text(target)} {op}= {bare(self.text(value))}"]
            case Branch(test, steps):
                return [when(self.text(test), *self._steps(steps))]
            case Stop():
                facts = {"size": it.size, "fault": it.fault, "rest": it.rest}
                given = "".join(f", {k}={self.text(v)}" for k, v in facts.items() if v)
                stop = stop_text(it.reason, f", {self.text(KIND)}{given}")
                return [
                    f"raise _Stopped({stop})" if self._is_apart else f"return {stop}"
                ]
            case Anchor(number, used):
                is_needed = used and number not in self._idle_anchors
                return [f"{anchor_name(number)} = at"] if is_needed else []
            case Measure():
                return self._measure(it)
            case Extend(run, given):
                whole = f'data[at - {given.name} : at].ljust({run.size}, b"\\0")'
                return [
                    f"{self._buffer(run.anchor)} = {whole}",
                    f"{anchor_name(run.anchor)} = 0",
                ]
            case Load(part):
                if isinstance(part, Run):
                    return self._unpacker.run(part)
                return self._unpacker.slice(part)
            case Check():
                return self._check(it)
            case Require(rule, if_bad):
                return [
                    Block(f"if {self.text(negation(rule.test))}", *self._step(if_bad))
                ]
            case Compute():
                return self._compute(it)
            case Verify():
                return self._verify(it)
            case Items():
                return self._items(it)
            case Maybe():
                return self._maybe(it)
            case Abandon(flag):
                return [f"{flag.name} = 1", "break"]
            case Keep(variable):
                cell = f"cells[{self._plan.cell(variable)}]"
                names = filter(None, (self._scope.variables.get(variable), cell))
                return [" = ".join([*dict.fromkeys(names), kept(it, cell, self.text)])]
            case Emit():
                return self._emit()
            case Enter():
                return self._enter(it)
            case Tally():
                return [f"{self._counter(it)} += {self.text(it.amount)}"]
        assert_never(it)

    def _enter(self, it: Enter) -> Code:
        start, end = self.text(it.start), self.text(it.end)
        place = f"data, {start}, {end}, {end}, True, -1, origin"
        return [
            f"inner = {scan_name(it.level)}({place}, number, inputs, cells, counts, sizes, out)",
            f"{start}, reason = inner.pos, inner.reason",
            Block("if inner.last >= 0", "last = inner.last"),
        ]

    def _counter(self, it: Tally) -> str:
        record, few = self._record, len(self._plan.detected) <= _MOST_LOCAL_COUNTERS
        is_own = not (self._plan.level or self._is_shared)
        if few and is_own and it == Tally("counts", Constant(1)):
            return self._scope.counters.setdefault(record, f"count{record.kind}")
        return f"{it.what}[{self.text(KIND)}]"

    def _bulk(self, bulk: Bulk) -> Code:
        if not (made := self._unpacker.many_records()):
            return []
        return [*self._steps(bulk.enter), f"out += {made}", *self._steps(bulk.leave)]

    def _measure(self, it: Measure) -> Code:
        slot, values, item = it.slot, self._values, ""
        if slot in self._record.read:
            item = values.local("f" if it.storage.domain == "int" else "b", slot)
            values.items[slot], values.taken[slot] = [item], it.storage.taken(item)
        limit, careful = self.text(it.limit), self._steps(it.steps)
        return it.storage.measure_in_rows(it.size.name, limit, item, careful)

    def _check(self, it: Check) -> Code:
        slot, values = it.slot, self._values
        storage, valid = slot.codec.storage, slot.codec.valid_counts
        name = values.stored[slot] = values.local("s", slot)
        if valid is None:
            assert isinstance(storage, Fallible)
            test = storage.bad(name)
        else:
            test = f"not {valid[0]} <= {name} <= {valid[-1]}"
        test = " and ".join([test, *values.null_tests(slot, name, "!=")])
        then = self._step(it.if_bad)
        if slot.codec.meaning and not isinstance(it.if_bad, Stop):
            then.append(f"{name} = 0")  # the walk goes on, and makes a value of it
        return [f"{name} = {values.read(slot)}", Block(f"if {test}", *then)]

    def _compute(self, it: Compute) -> Code:
        """The value is made with the record, unless that is too late: actions may come first."""
        formula, if_bad = it.node.formula, it.if_bad
        code: Code = []
        if isinstance(if_bad, Stop):
            code = [
                Block(f"if {self.text(opposite(formula.sound))}", *self._step(if_bad))
            ]
        read = (*parts(formula.value), *parts(formula.present))
        if not isinstance(if_bad, Assign) and not any(
            isinstance(p, Variable) for p in read
        ):
            return code
        value = bare(self._values.value(it.node))
        name = self._values.hold(it.node)
        if not (formula.sound and isinstance(if_bad, Assign)):
            return [*code, f"{name} = {value}"]
        return [
            Block(f"if {self.text(formula.sound)}", f"{name} = {value}"),
            Block("else", f"{name} = None", *self._step(if_bad)),
        ]

    def _verify(self, it: Verify) -> Code:
        checksum, storage = it.slot.checksum
        right = checksum.in_rows(
            f"data[{self.text(it.start)} : {self.text(it.end)}]", storage
        )
        test = f"{self._values.read(it.slot)} != {right}"
        return [Block(f"if {test}", *self._step(it.if_wrong))]

    def _items(self, it: Items) -> Code:
        loop, count = it.loop, self.text(it.count)
        is_output = loop in self._record.output
        if it.more:
            head = f"while {self.text(it.more)}"
        elif not (is_output or self._record.has_checks(loop)):
            return []
        elif made := self._unpacker.whole_list(it, count):
            return [f"{self._values.collect(loop)} = {made}"]
        else:
            head = strided_head(loop, count)
        each = self._steps(it.steps)
        if not is_output:
            return [Block(head, *each)]
        name, item = self._values.collect(loop), bare(self._values.value(loop.item))
        return [f"{name} = []", Block(head, *each, f"{name}.append({item})")]

    def _maybe(self, *rivals: Maybe) -> Code:
        """At most one of them is there."""
        before, chain = Code(), Code()
        for it in rivals:
            present = self._steps(it.steps)
            if it.node in self._record.output:
                absent, keep = self._values.optional(it.node)
                before += absent
                present.append(keep)
            word = "elif" if len(chain) % _LONGEST_CHAIN else "if"
            chain.append(Block(f"{word} {self.text(it.test)}", *present))
        if any(it.can_abandon for it in rivals):
            chain = [Block("while True", *chain, "break")]
        return [*before, *chain]

    def _emit(self) -> Code:
        type, values = self._values.row()
        if self._unpacker.whole_record:
            return [f"out.append(new({type}, {self._unpacker.whole_record}))"]
        return [f"out.append({record_text(type, values)})"]


def may_be_apart(it: Procedure) -> bool:
    return not (it.bulk or isinstance(_before_effects(it)[-1], Stop))


def _before_effects(it: Procedure) -> list[Step]:
    return [*it.enter, *it.measure, *it.walk, *it.checks]


def _arrival(it: Procedure) -> list[Step]:
    return list(takewhile(lambda step: not isinstance(step, Load), _before_effects(it)))


def stop_text(reason: str, facts: str = "") -> str:
    return f"{RULES.Stop}({getattr(RULES, reason)}, pos, last{facts})"


def _read_while_walked(record: Record) -> Iterator[int]:
    """The anchors of fields whose values are taken as their end is found. Only kernels need them."""
    for it in walk_steps(record.layout.steps):
        if isinstance(it, Slot) and it.extent and it.extent.measured:
            yield it.anchor
        if isinstance(it, Loop) and it.extent.until and it not in record.consulted:
            yield it.anchor


def _switch_of(it: Step) -> Path:
    node = it.node if isinstance(it, Maybe) else None
    if isinstance(node, Case) and not node.union.is_overlay:
        return (*node.path[:-1], node.union.name)
    return ()
