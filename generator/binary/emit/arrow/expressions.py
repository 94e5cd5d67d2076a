"""Expressions in a kernel. Every integer is an int64 there, so a uint64 from 2^63 on is negative.

Bytes are two arguments: an array and a span in it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from ....code import constant
from ...expressions import (
    Among,
    Amount,
    Arithmetic,
    Between,
    Cell,
    Constant,
    Expression,
    FieldRef,
    IsGood,
    Junction,
    Local,
    Not,
    Relation,
    Search,
    Variable,
    add,
    domain,
)
from ...fields.digits import BAD_IN_KERNELS
from ...fields.storage import Comparable, Storage, Value
from ...libraries import KERNELS, READING
from ...plan.records import Plan, Record
from ..operators import enclosed, operation
from ..python import constant_text

_LONGEST_OR = 8


def as_word(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def is_uint64(it: Expression) -> bool:
    if isinstance(it, FieldRef | Variable):
        return domain(it) == "int" and it.codec.storage.range.stop > 1 << 63
    return isinstance(it, Arithmetic) and it.op == "&" and is_uint64(it.left)


def load(storage: Storage, at: str) -> str:
    assert isinstance(storage, Comparable)
    return storage.load(at)


class Heap:
    """The bytes that a kernel's literals stand for."""

    def __init__(self) -> None:
        self.literals = b""

    def span(self, value: bytes) -> int:
        if value not in self.literals:
            self.literals += value
        return self.literals.index(value) << 32 | len(value)


class KernelText:
    def __init__(self, plan: Plan, record: Record, heap: Heap) -> None:
        self._plan, self._record, self._heap = plan, record, heap

    def __call__(self, it: Expression) -> str:
        match it:
            case Constant(bytes(value)):
                return f"heap, {self._heap.span(value)}"
            case Constant(value, name):
                return (
                    str(as_word(value))
                    if type(value) is int and not name
                    else constant_text(it)
                )
            case FieldRef():
                return load(it.codec.storage, self._record.slot(it).position)
            case Variable():
                cell = f"cells[{self._plan.cell(it)}]"
                forms = {
                    "float": f"{KERNELS.as_float64}({cell})",
                    "bool": f"({cell} != 0)",
                    "bytes": f"heap, {cell}",
                }
                return forms.get(domain(it), cell)
            case Local(name):
                return name
            case Cell(index):
                return f"cells[{index}]"
            case Search():
                return self._search(it)
            case Amount(source):
                values = source.codec.storage.range
                if values.stop <= 1 << 32 and not source.codec.checked:
                    return self(source)
                return f"{READING.bounded}({self(source)}, {values.start < 0})"
            case IsGood(source):
                return f"{self(source)} != {BAD_IN_KERNELS}"
            case Relation(op, left, right):
                return self._relation(left, op, right)
            case Between(term, low, high):
                if domain(term) == "bytes" or is_uint64(term):
                    return f"({self._relation(term, '>=', low)} and {self._relation(term, '<=', high)})"
                return " <= ".join(enclosed(part, self) for part in (low, term, high))
            case Among(term, values):
                return self._among(term, values)
            case Arithmetic() | Junction() | Not():
                return operation(it, self)
        assert_never(it)

    def _relation(self, left: Expression, op: str, right: Expression) -> str:
        if domain(left) == "bytes":
            return f"{READING.compare_spans}({self(left)}, {self(right)}) {op} 0"
        unsigned = is_uint64(left) or is_uint64(right)
        if isinstance(right, Constant) and isinstance(right.value, int) and unsigned:
            return f"({enclosed(left, self)} ^ {KERNELS.SIGN_BIT}) {op} {right.value - (1 << 63)}"
        if unsigned or domain(left) != domain(right):
            return f"{self._exact(left)} {op} {self._exact(right)}"
        return f"{enclosed(left, self)} {op} {enclosed(right, self)}"

    def _exact(self, it: Expression) -> str:
        if domain(it) == "float":
            return f"({self(it)}, 0.0)"
        return f"{READING.exactly}({self(it)}, {not is_uint64(it)})"

    def _among(self, term: Expression, values: Sequence[Value]) -> str:
        """Many are a sorted table: a long chain of tests would take minutes to compile."""
        if len(values) <= _LONGEST_OR or domain(term) == "float":
            each = [self._relation(term, "==", Constant(it)) for it in values]
            return each[0] if len(each) == 1 else f"({' or '.join(each)})"
        if texts := sorted(it for it in values if isinstance(it, bytes)):
            spans = constant("SPANS", f"np.array({list(map(self._heap.span, texts))})")
            return f"{READING.span_among}({self(term)}, heap, {spans})"
        words = constant(
            "WORDS", f"np.array({sorted(as_word(int(it)) for it in values)})"
        )
        return f"{READING.word_among}({self(term)}, {words})"

    def _search(self, it: Search) -> str:
        first, last = self(it.terms[0]), self(it.terms[-1])
        match it.op:
            case "may_start":
                reach = self(add(it.terms[1], self._plan.entry_search.width - 1))
                return f"({reach} > end or {self._fits(first, last)})"
            case "starts":
                return self._fits(first, f"{first} + 1")
            case "fill_end":
                return f"{READING.skip_fill}(data, pos, {first}, {last})"
        assert_never(it.op)

    def _fits(self, first: str, stop: str) -> str:
        patterns = [
            {at: bytes(sorted(it)) for at, it in pins.items()}
            for pins in self._plan.entry_search.patterns
        ]
        table = constant("ENTRY", f"{READING.entry_table}({patterns})")
        return f"{READING.fits_entry}(data, {first}, {stop}, {table})"
