"""Expressions in a kernel. Every integer is an int64 there, so a uint64 from 2^63 on is negative.

Bytes are two arguments: an array and a span in it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from ....code import constant, plus
from ...expressions import (
    Among,
    Amount,
    Arithmetic,
    Between,
    ByteOf,
    Cell,
    Conditional,
    Constant,
    Convert,
    Expression,
    Fact,
    FieldRef,
    Fits,
    IsGood,
    Item,
    Junction,
    Local,
    Not,
    Relation,
    Search,
    SizeOf,
    Variable,
    add,
    bounds,
    domain,
)
from ...fields.digits import BAD_IN_KERNELS
from ...fields.storage import Comparable, Storage, Value
from ...fields.text import Blob, Text
from ...libraries import KERNELS, READING, columnar
from ...plan.layout import anchor_name
from ...plan.records import Plan, Record
from ...plan.uses import fact_local, list_of
from ..operators import enclosed, operation
from ..python import constant_text, item_start

_LONGEST_OR = 8
_COMPUTED = columnar("computed")
# The operators that differ where a uint64 takes part, or that must not be taken never to wrap.
_ON_WORDS = {
    "+": KERNELS.wrapping_sum,
    "-": _COMPUTED.wrapping_difference,
    "*": KERNELS.wrapping_product,
    "//": _COMPUTED.unsigned_quotient,
    "%": _COMPUTED.unsigned_remainder,
    ">>": KERNELS.shift_right,
}


def as_word(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def is_uint64(it: Expression) -> bool:
    return domain(it) == "int" and bounds(it)[1] >= 1 << 63


def _needs_words(it: Arithmetic) -> bool:
    terms = (it.left, it.right)
    if not it.bounds or it.op not in _ON_WORDS:
        return False
    if it.op in ("//", "%") and any(bounds(term)[0] < 0 for term in terms):
        return False
    return is_uint64(it.left) if it.op == ">>" else any(map(is_uint64, (it, *terms)))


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
            case Constant(int(value), "") if value >= 1 << 63:
                return str(as_word(value))
            case Constant():
                return constant_text(it)
            case FieldRef():
                slot, storage = self._record.slot(it), it.codec.storage
                if slot.extent and isinstance(storage, Text | Blob):
                    return storage.load_varying(slot.position, f"n{slot.anchor}")
                return load(storage, slot.position)
            case Fact("filled", path):
                slot = self._record.layout.slots[path]
                place = f"data, {slot.position}, {slot.codec.storage.size}"
                is_filled, fills = columnar("nesting").is_filled, slot.codec.null_fills
                return f"({' or '.join(f'{is_filled}({place}, {n})' for n in fills)})"
            case Fact(what):
                name = fact_local(self._record.layout, it)
                return f"({name} != 0)" if what == "has" else name
            case Item(field, index):
                loop = list_of(self._record.layout, slot := self._record.slot(field))
                start = item_start(loop, anchor_name(loop.anchor), index, self)
                return load(slot.codec.storage, plus(start, slot.offset))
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
            case Fits(term):
                return self._fits_bounds(term)
            case Convert(to, term):
                return self._float(term) if to == "float" else f"int({self(term)})"
            case SizeOf(term):
                return f"{_COMPUTED.span_size}({self(term)})"
            case ByteOf(term, index):
                return f"{_COMPUTED.span_byte}({self(term)}, {self(index)})"
            case Arithmetic(op, left, right) if _needs_words(it):
                return f"{_ON_WORDS[op]}({self(left)}, {self(right)})"
            case Arithmetic() | Junction() | Not() | Conditional():
                return operation(it, self)
        assert_never(it)

    def word(self, it: Expression) -> str:
        """A computed value as one int64. Bytes are a span of the heap, or a marked one of the data."""
        match it, domain(it):
            case Conditional(test, then, otherwise), "bytes":
                return (
                    f"({self.word(then)} if {self(test)} else {self.word(otherwise)})"
                )
            case _, "bytes":
                array, span = self(it).split(", ", 1)
                return span if array == "heap" else f"{span} | {_COMPUTED.IN_DATA}"
            case _, "float":
                return f"{READING.float_bits}({self(it)})"
            case _, "bool":
                return f"1 if {self(it)} else 0"
        return self(it)

    def _float(self, it: Expression) -> str:
        if is_uint64(it):
            return f"{_COMPUTED.word_as_float}({self(it)}, True)"
        return f"float({self(it)})"

    def _fits_bounds(self, it: Arithmetic) -> str:
        op, left, right = it.op, it.left, it.right
        if op == "<<":
            op, word = "*", self(it)
            right = Arithmetic("<<", Constant(1), right, (1, 1 << 63))
        else:
            word = f"{_ON_WORDS[op]}({self(left)}, {self(right)})"
        estimate = f"{self._float(left)} {op} {self._float(right)}"
        return f"{_COMPUTED.did_not_wrap}({word}, {bounds(it)[0] >= 0}, {estimate})"

    def _relation(self, left: Expression, op: str, right: Expression) -> str:
        if domain(left) == "bytes":
            return f"{READING.compare_spans}({self(left)}, {self(right)}) {op} 0"
        match right:
            case Constant(int(value)) if is_uint64(left):
                return f"({enclosed(left, self)} ^ {KERNELS.SIGN_BIT}) {op} {value - (1 << 63)}"
        if is_uint64(left) or is_uint64(right) or domain(left) != domain(right):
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
            case "may_start" if self._plan.level:
                return self._fits(first, last)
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
