"""Print conditions and the choice among structures. A back end says how to read a value."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...code import Block, Code, negated, when
from ..fields.storage import Constants, Storage, plus
from ..model import Compare, Condition, FieldRef, Logic, Operand, Variable, operands
from ..plan.dispatch import Candidate, Choice, Switch
from ..plan.layout import Layout, Path, Slot
from ..plan.records import Plan

_LONGEST_CHAIN = 4  # more cases than this are halved first


def anchor_name(anchor: int) -> str:
    return f"at{anchor}" if anchor else "pos"


def position(slot: Slot, further: int = 0) -> str:
    return plus(anchor_name(slot.anchor), slot.offset + further)


class DetectionPrinter:
    BAD: str  # the name of the value that stands for a bad digit

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.constants = Constants()

    def load(self, storage: Storage, anchor: int, offset: int) -> str:
        """The stored value, straight from the data."""
        raise NotImplementedError

    def read(self, slot: Slot) -> str:
        return self.load(slot.codec.storage, slot.anchor, slot.offset)

    def variable(self, variable: Variable) -> str:
        raise NotImplementedError

    def compare(self, comparison: Compare, left: str, right: str | None) -> str:
        """Of numbers or bytes. `right` is the other operand, if there are no values."""
        raise NotImplementedError

    def cases(self, switch: Switch, tag: str, cases: dict[int, Code]) -> Code:
        """Each case either leaves, or falls through to what follows the switch."""
        values = list(cases)
        if len(values) <= _LONGEST_CHAIN:
            return [when(f"{tag} == {value}", *code) for value, code in cases.items()]
        middle = len(values) // 2
        low, high = (
            {v: cases[v] for v in half} for half in (values[:middle], values[middle:])
        )
        return [
            Block(f"if {tag} < {values[middle]}", *self.cases(switch, tag, low)),
            Block("else", *self.cases(switch, tag, high)),
        ]

    def holds(self, condition: Condition, layout: Layout, within: Path = ()) -> str:
        if isinstance(condition, Logic):
            terms = [self.holds(term, layout, within) for term in condition.terms]
            return (
                negated(terms[0])
                if condition.op == "not"
                else _joined(condition.op, terms)
            )

        def text(it: Operand) -> str:
            if isinstance(it, Variable):
                return self.variable(it)
            return self.read(layout.slots[within + it.path])

        left = text(condition.operand)
        right = text(condition.other) if condition.other else None
        if condition.operand.codec.storage.domain == "bool":
            if right:
                return f"{left} {condition.op} {right}"
            wanted = {
                bool(value) != (condition.op == "!=") for value in condition.values
            }
            return _joined(
                "or", [left if it else negated(left) for it in sorted(wanted)]
            )
        guards = []
        if right or condition.op in ("!=", "<", "<="):
            checked = (it for it in operands(condition) if it.codec.storage.checked)
            guards = [f"{text(it)} != {self.BAD}" for it in checked]
        return _joined("and", [*guards, self.compare(condition, left, right)])

    def choose(
        self,
        choices: Sequence[Choice],
        chosen: Callable[[Candidate], Code],
        undecided: str,
        arrived: int = 1,
        depth: int = 0,
    ) -> Code:
        """`chosen` gives code that leaves. `arrived` bytes are known to be there."""
        code: Code = []
        for choice in choices:
            if isinstance(choice, Switch):
                reach = choice.tag.offset + choice.tag.storage.size
                tag = f"tag{depth + 1}" if depth else "tag"
                cases = {
                    value: self.choose(
                        case, chosen, undecided, max(arrived, reach), depth + 1
                    )
                    for value, case in choice.cases.items()
                }
                body = [
                    f"{tag} = {self.load(choice.tag.storage, 0, choice.tag.offset)}"
                ]
                missing, head = (
                    f"pos + {reach} > end" if reach > arrived else "",
                    "else",
                )
                inner: Code = [*body, *self.cases(choice, tag, cases)]
            elif choice.condition:
                missing = self._missing(choice.condition, choice.layout, arrived)[0]
                head = f"{'el' * bool(missing)}if {self.holds(choice.condition, choice.layout)}"
                inner = chosen(choice)
            else:
                return [*code, *chosen(choice)]
            if missing:
                code.append(Block(f"if {missing}", Block("if not final", undecided)))
            code += inner if head == "else" and not missing else [Block(head, *inner)]
        return code

    def _missing(
        self, condition: Condition, layout: Layout, arrived: int
    ) -> tuple[str, int]:
        """A test of whether evaluation meets a field that has not arrived, and what surely has if not."""
        if isinstance(condition, Compare):
            slots = [
                layout.slots[it.path]
                for it in operands(condition)
                if isinstance(it, FieldRef)
            ]
            reach = max(map(_reach, slots), default=0)
            return f"pos + {reach} > end" if reach > arrived else "", max(
                arrived, reach
            )
        if len(condition.terms) == 1:
            return self._missing(condition.terms[0], layout, arrived)
        # By halves, or the test would grow with the square of the terms.
        middle = len(condition.terms) // 2
        first, second = (
            Logic(condition.op, terms)
            for terms in (condition.terms[:middle], condition.terms[middle:])
        )
        early, surely = self._missing(first, layout, arrived)
        late = self._missing(second, layout, surely)[0]
        if late:
            holds = self.holds(first, layout)
            late = _joined(
                "and", [holds if condition.op == "and" else negated(holds), late]
            )
        return _joined("or", [test for test in (early, late) if test]), surely


def always_chooses(choices: Sequence[Choice]) -> bool:
    return any(isinstance(it, Candidate) and it.condition is None for it in choices)


def _reach(slot: Slot) -> int:
    skipped, storage = slot.codec.storage.narrowed()
    return slot.offset + skipped + storage.size


def _joined(op: str, terms: Sequence[str]) -> str:
    text = f" {op} ".join(terms)
    return f"({text})" if len(terms) > 1 else text
