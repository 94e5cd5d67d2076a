"""The scan of the Arrow companion: a Numba kernel that notes where the records lie.

Every integer is an int64 there, so a uint64 from 2^63 on is negative.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from struct import pack, unpack

from ...code import Block, Code, when
from ...render import literal
from ..fields.meanings import Value
from ..fields.storage import Constants, Storage, plus
from ..model import Compare, Operand, SetVariable, Store, Variable
from ..plan.dispatch import Switch
from ..plan.layout import Loop, Slot, When, walk_steps
from ..plan.records import Plan, Record
from .checksums import kernel_checksum
from .columns import Level
from .detection import anchor_name, position
from .scan import ScanPrinter

_LARGEST_TABLE = 1 << 16
_LONGEST_OR = 8


def as_word(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def is_uint64(storage: Storage) -> bool:
    return storage.domain == "int" and storage.range.stop > 1 << 63


class KernelScanPrinter(ScanPrinter):
    """Bodies name neither their kind nor their size, so that equal ones can be shared."""

    BAD = "BAD_INT"
    kind = "kind"
    lead = "lead"

    def __init__(
        self,
        plan: Plan,
        constants: Constants,
        levels: Mapping[tuple[Record, Loop | None], Level],
    ) -> None:
        super().__init__(plan)
        self.constants = constants
        self._levels = levels
        self.literals = b""

    def stop(self, reason: str, size: str = "", fault: str = "", rest: str = "") -> str:
        facts = ", ".join(it or "0" for it in (size, fault, rest))
        return f"return {reason}, pos, last, kind, {facts}, found"

    def load(self, storage: Storage, anchor: int, offset: int) -> str:
        return storage.load(plus(anchor_name(anchor), offset), self.constants)

    def number(self, slot: Slot) -> str:
        values = slot.codec.storage.range
        if values.stop <= 1 << 32 and not slot.codec.checked:
            return self.read(slot)
        return f"bounded({self.read(slot)}, {values.start < 0})"

    def variable(self, variable: Variable) -> str:
        cell = f"cells[{self.plan.cell(variable)}]"
        forms = {
            "float": f"as_float64({cell})",
            "bool": f"({cell} != 0)",
            "bytes": f"heap, {cell}",
        }
        return forms.get(variable.codec.storage.domain, cell)

    def _span(self, value: bytes) -> int:
        if value not in self.literals:
            self.literals += value
        return self.literals.index(value) << 32 | len(value)

    def compare(self, comparison: Compare, left: str, right: str | None) -> str:
        storage, op = comparison.operand.codec.storage, comparison.op
        if comparison.other and right:
            return _compare_operands(
                comparison.operand, left, op, comparison.other, right
            )
        if comparison.mask is not None:
            left = f"({left} & {as_word(comparison.mask)})"
        if (
            op == "in"
            and len(comparison.values) > _LONGEST_OR
            and storage.domain != "float"
        ):
            return self._among(left, comparison.values)
        if op == "between":
            low, high = comparison.values
            return f"({self._with_value(left, '>=', low, storage)} and {self._with_value(left, '<=', high, storage)})"
        each = [
            self._with_value(left, op.replace("in", "=="), it, storage)
            for it in comparison.values
        ]
        return each[0] if len(each) == 1 else f"({' or '.join(each)})"

    def _among(self, left: str, values: Sequence[Value]) -> str:
        """A search of a sorted table: a long chain of tests would take minutes to compile."""
        if texts := sorted(it for it in values if isinstance(it, bytes)):
            spans = self.constants.name(
                "SPANS", f"np.array({list(map(self._span, texts))})"
            )
            return f"span_among({left}, heap, {spans})"
        words = sorted(as_word(int(it)) for it in values)
        return (
            f"word_among({left}, {self.constants.name('WORDS', f'np.array({words})')})"
        )

    def _with_value(self, left: str, op: str, value: Value, storage: Storage) -> str:
        if isinstance(value, bytes):
            return f"compare_spans({left}, heap, {self._span(value)}) {op} 0"
        if is_uint64(storage):
            return f"({left} ^ SIGN_BIT) {op} {value - (1 << 63)}"
        return f"{left} {op} {literal(value)}"

    def cases(self, switch: Switch, tag: str, cases: dict[int, Code]) -> Code:
        """A table gives the kind wherever the tag alone decides: no branch to mispredict."""
        decided = {
            value: choices[0].kind
            for value, choices in switch.cases.items()
            if 0 <= value < _LARGEST_TABLE
            and not isinstance(choices[0], Switch)
            and not choices[0].condition
        }
        code: Code = []
        if len(decided) > 1:
            size = max(256, max(decided) + 1)
            table = self.constants.name("KINDS", f"kind_table({decided}, {size}, -1)")
            code = [
                Block(
                    f"if 0 <= {tag} < {size} and {table}[{tag}] >= 0",
                    f"return {table}[{tag}]",
                )
            ]
            cases = {
                value: case for value, case in cases.items() if value not in decided
            }
        return code + [
            when(f"{tag} == {as_word(value)}", *case) for value, case in cases.items()
        ]

    def prepare(self) -> Code:
        return ["taped = tape[0]"] if self._is_taped() else []

    def _is_taped(self) -> bool:
        return any(record is self.record for record, _ in self._levels)

    def check(self, slot: Slot) -> tuple[Code, str, Code]:
        codec, storage, valid = slot.codec, slot.codec.storage, slot.codec.valid_counts
        if valid is None:
            test = storage.load_bad(position(slot), f"n{slot.anchor}", self.constants)
        else:
            low, high = (
                self._with_value("value", *it, storage)
                for it in ((">=", valid[0]), ("<=", valid[-1]))
            )
            test = f"not ({low} and {high})"
        if codec.null_fill is not None:
            test += f" and not is_filled(data, {position(slot)}, {storage.size}, {codec.null_fill})"
        if codec.null is not None and valid is not None:
            test += f" and {self._with_value('value', '!=', codec.null, storage)}"
        return [] if valid is None else [f"value = {self.read(slot)}"], test, []

    def _note(self, loop: Loop | None) -> Code:
        level = self._levels.get((self.record, loop))
        if not level:
            return []
        entry = [level.number, *level.marks]
        return [
            *(
                f"tape[{plus('taped', index)}] = {mark}"
                for index, mark in enumerate(entry)
            ),
            f"taped += {len(entry)}",
        ]

    def _room(self, loop: Loop | None, times: int = 1) -> Code:
        level = self._levels.get((self.record, loop))
        if not level:
            return []
        return [
            Block(
                f"if taped + {times * (1 + len(level.marks))} > len(tape)",
                self.stop("FULL"),
            )
        ]

    def items(self, loop: Loop, count: str, each: Block | None) -> Code:
        return (
            [Block(each.head, *each.body, *self._room(loop), *self._note(loop))]
            if each
            else []
        )

    def optional(self, optional: When, present: Block) -> Code:
        marks = {
            m
            for (record, _), it in self._levels.items()
            if record is self.record
            for m in it.marks
        }
        absent = {
            f"{prefix}{step.anchor}": value
            for step in (optional, *walk_steps(optional.steps))
            for prefix, value in (("at", "end + 1"), ("n", "0"), ("has", "0"))
        }
        before = [
            f"{name} = {value}" for name, value in absent.items() if name in marks
        ]
        flag = [f"has{optional.anchor} = 1"] * (f"has{optional.anchor}" in marks)
        return [*before, Block(present.head, *present.body, *flag)]

    def checksum(self, slot: Slot) -> str:
        return kernel_checksum(slot.field, *self.covered(slot), self.constants)

    def wrapped(self, number: str, bits: int) -> str:
        return number if bits == 64 else super().wrapped(number, bits)

    def effects(self) -> Code:
        commit = ["tape[0] = taped"] * self._is_taped()
        return [
            *self._room(None, self.record.structure.submits),
            *super().effects(),
            *commit,
        ]

    def assign(self, action: SetVariable | Store) -> Code:
        if isinstance(action, Store):
            read = self.read(self.record.slot(action.source))
            forms = {
                "float": f"float_bits({read})",
                "bytes": f"keep_span({read}, heap, cells)",
            }
            word: object = forms.get(action.variable.codec.storage.domain, read)
        elif isinstance(action.value, bytes):
            word = self._span(action.value)
        elif isinstance(action.value, float):
            word = unpack("<q", pack("<d", action.value))[0]
        else:
            word = as_word(int(action.value))
        return [f"cells[{self.plan.cell(action.variable)}] = {word}"]

    def submit(self) -> Code:
        return [
            "starts[found] = pos",
            "kinds[found] = kind",
            "found += 1",
            *self._note(None),
        ]

    def _fits(self, first: str, stop: str) -> str:
        patterns = [
            {at: bytes(sorted(it)) for at, it in pins.items()}
            for pins in self.plan.entry_search.patterns
        ]
        return f"fits_entry(data, {first}, {stop}, {self.constants.name('ENTRY', f'entry_table({patterns})')})"

    def may_start(self, first: str, stop: str) -> str:
        return f"({plus(stop, self.plan.entry_search.width - 1)} > end or {self._fits(first, stop)})"

    def starts(self, at: str) -> str:
        return self._fits(at, f"{at} + 1")

    def fill_end(self, limit: str, byte: int) -> str:
        return f"skip_fill(data, pos, {limit}, {byte})"


def _compare_operands(
    one: Operand, left: str, op: str, other: Operand, right: str
) -> str:
    storages = one.codec.storage, other.codec.storage
    if storages[0].domain == "bytes":
        return f"compare_spans({left}, {right}) {op} 0"
    if len({(it.domain, is_uint64(it)) for it in storages}) == 1 and not is_uint64(
        storages[0]
    ):
        return f"{left} {op} {right}"
    left, right = (
        f"({text}, 0.0)"
        if it.domain == "float"
        else f"exactly({text}, {not is_uint64(it)})"
        for text, it in zip((left, right), storages)
    )
    return f"{left} {op} {right}"
