"""Questions about one binary record, answered by code that the compiler's own printers write.

So `inspect` reads a field, tests a condition and walks a record exactly as the parser does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from types import CodeType
from typing import Any

from ...generator.binary.emit.checksums import row_checksum
from ...generator.binary.emit.detection import anchor_name
from ...generator.binary.emit.rows.module import render_module
from ...generator.binary.emit.rows.scan import RowScanPrinter
from ...generator.binary.emit.walk import Bounds
from ...generator.binary.fields.storage import plus
from ...generator.binary.model import Condition, Length, Variable
from ...generator.binary.plan.layout import Loop, Run, Slot, When
from ...generator.binary.plan.records import Plan, Record
from ...generator.code import Block, Code, source_text
from ...generator.render import render
from ...runtime.binary.parser import StructureParser

MOST_ITEMS = 16  # of a list
_MOST_PIECES = 2000


def parser_class(plan: Plan) -> type[StructureParser[Any]]:
    """The generated parser, on the installed runtime in place of a copy."""
    module: dict[str, Any] = {"__name__": "parser"}
    exec(compile(render_module(plan), "<parser>", "exec", dont_inherit=True), module)
    made: type[StructureParser[Any]] = module["Parser"]
    return made


@dataclass(frozen=True)
class Piece:
    """Where a scalar lies in a record, or a whole list of scalars."""

    node: Slot | Loop
    name: str
    start: int
    size: int


@dataclass
class Walk:
    """As far as the record's bytes and lengths allow. The generated code calls its methods."""

    nodes: Sequence[Slot | Loop]
    pieces: list[Piece] = field(default_factory=list)
    size: int = 0  # that the record claims
    fields_end: int = 0
    _items: dict[tuple[str, ...], int] = field(default_factory=dict)

    def item(self, number: int, step: int) -> None:
        path = self.nodes[number].path
        self._items[path] = self._items[path] + 1 if step else -1

    def note(self, number: int, start: int, size: int) -> None:
        node = self.nodes[number]
        indexes = [
            self._items.get(node.path[: n + 1], -1) for n in range(len(node.path))
        ]
        if max(indexes) < MOST_ITEMS and len(self.pieces) < _MOST_PIECES:
            names = (name + f"[{n}]" * (n >= 0) for name, n in zip(node.path, indexes))
            self.pieces.append(Piece(node, ".".join(names), start, size))


class _Printer(RowScanPrinter):
    """Prints a walk that notes where each field lies, and checks no value."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.nodes: list[Slot | Loop] = []

    def _number(self, node: Slot | Loop) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _note(self, node: Slot | Loop, size: object) -> str:
        start = plus(anchor_name(node.anchor), node.offset)
        return f"walk.note({self._number(node)}, {start}, {size})"

    def fault(self, reason: str, message: str, block: int = -1, total: int = -1) -> str:
        return ""

    def variable(self, variable: Variable) -> str:
        return f"cells[{self.plan.cell(variable)}]"

    def _length(self, length: Length) -> Code:
        """Sets `size`. The fields are walked as far as they go, whatever it is."""
        return super()._length(length)[:1]

    def _advance(self, size: str, bounds: Bounds) -> Code:
        return [
            *super()._advance(size, bounds),
            Block("if at > end", self.stop("SHORT")),
        ]

    def is_anchored(self, step: Run | Slot | Loop) -> bool:
        return True

    def needs_items(self, loop: Loop) -> bool:
        return not isinstance(loop.item, Slot)

    def fetch(self, part: Run | Slot) -> Code:
        if isinstance(part, Slot):
            return [self._note(part, f"n{part.anchor}")]
        slots = (it for it in part.parts if isinstance(it, Slot))
        return [self._note(it, it.codec.storage.size) for it in slots]

    def items(self, loop: Loop, count: str, each: Block | None) -> Code:
        if each is None:
            return [self._note(loop, f"{count} * {loop.stride}")]
        number = self._number(loop)
        head = each.head
        if loop.stride:  # the walk does not need them, and few are shown
            head += f"[:{MOST_ITEMS}]"
        return [
            f"walk.item({number}, 0)",
            Block(head, f"walk.item({number}, 1)", *each.body),
        ]

    def optional(self, when: When, present: Block) -> Code:
        return [present]

    def function(self, record: Record) -> str:
        self.record = Record(
            record.kind, replace(record.structure, actions=()), record.layout
        )
        # The notes of the first run come first: they hold even if the data ends inside it.
        notes = self.fetch(record.layout.lead)
        entry = [line for line in self.enter() if not str(line).startswith("walk.")]
        body = [*notes, *entry, *self.walk()[0], f"walk.fields_end = {self.fields_end}"]
        done = self.stop("DONE", self.size)
        return source_text(
            [Block("def run(walk, data, pos, end, last, cells)", *body, done)]
        )


@lru_cache(4096)
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<inspect>", "eval")


class Probe:
    """`data` starts with the record, and `cells` are the parser's state before it."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._printer = _Printer(plan)
        self._names: dict[str, Any] = {}
        self._walks: dict[int, Any] = {}
        self._constants = 0
        exec(render("binary/imports.j2"), self._names)

    def _define_constants(self) -> None:
        constants = list(self._printer.constants.by_source.items())
        for source, name in constants[self._constants :]:
            self._names[name] = eval(source, self._names)
        self._constants = len(constants)

    def _evaluate(self, expression: str, **values: Any) -> Any:
        self._define_constants()
        return eval(_compiled(expression), self._names, {"pos": 0, **values})

    def walk(self, record: Record, data: bytes, cells: Sequence[Any]) -> Walk:
        if record.kind not in self._walks:
            exec(self._printer.function(record), self._names)
            self._walks[record.kind] = self._names["run"]
            self._define_constants()
        walk = Walk(self._printer.nodes)
        walk.size = self._walks[record.kind](walk, data, 0, len(data), -1, cells).size
        walk.pieces.sort(key=lambda piece: piece.start)
        return walk

    def holds(
        self, condition: Condition, record: Record, data: bytes, cells: Sequence[Any]
    ) -> bool:
        test = self._printer.holds(condition, record.layout)
        return bool(self._evaluate(test, data=data, cells=cells))

    def stored(self, slot: Slot, raw: bytes) -> Any:
        """What conditions see of a field whose bytes are `raw`."""
        storage = slot.codec.storage
        if slot.extent:
            return self._evaluate(
                storage.stored(["data"], self._printer.constants), data=raw
            )
        return self._evaluate(self._printer.load(storage, 0, 0), data=raw)

    def is_bad(self, slot: Slot, stored: Any) -> bool:
        storage = slot.codec.storage
        return storage.checked and self._evaluate(storage.bad("stored"), stored=stored)

    def value(self, slot: Slot, raw: bytes) -> Any:
        """Raises ValueError if it is bad."""
        codec, stored = slot.codec, self.stored(slot, raw)
        if set(raw) == {codec.null_fill} or (
            codec.null is not None and stored == codec.null
        ):
            return None
        if self.is_bad(slot, stored):
            raise ValueError(codec.storage.fault)
        if codec.valid_counts is not None and stored not in codec.valid_counts:
            raise ValueError(f"is {stored}, which is out of range for a time")
        return self._evaluate(
            codec.value("stored", self._printer.constants), stored=stored
        )

    def checksum(self, slot: Slot, covered: bytes) -> int:
        source = row_checksum(slot.field, "data", self._printer.constants)
        return int(self._evaluate(source, data=covered))
