"""Print the functions that build a table's Arrow columns from the records of a chunk."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from .. import types
from ..code import Code
from ..names import Namespace
from ..records import Table
from ..render import arrow_type, literal
from .layout import Loop, Nest, Node, Slot, When
from .meanings import Codec
from .model import Variable
from .plan import Plan, Record
from .print_detection import anchor_name
from .read_mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromRecord,
    FromVariable,
    Source,
    as_text,
)
from .storage import Constants
from .storage_text import Blob, Text


@dataclass
class Level:
    """What a kernel notes on the tape for each record, or each item of a list whose items vary."""

    number: int
    marks: list[str] = field(default_factory=list)  # kernel expressions


@dataclass(frozen=True)
class _Rows:
    """The records of one kind, or the items of one of their lists."""

    record: Record
    found: str
    count: str
    level: Loop | None = None
    anchors: tuple[tuple[int, str], ...] = ()  # those that need no marks


class ColumnPrinter:
    def __init__(self, plan: Plan, constants: Constants) -> None:
        self._plan = plan
        self._constants = constants
        self.levels: dict[tuple[Record, Loop | None], Level] = {}

    def function(self, table: Table) -> Code:
        """The body of a function of `found`."""
        self._names = Namespace()
        self._shared: dict[str, str] = {}
        records = [it for it in self._plan.records if it.table is table]
        columns = []
        for index, member in enumerate(table.type.members):
            self._field = literal(member.name)
            sources = {it: source for it in records if (source := it.sources[index])}
            columns.append(
                self._column(
                    sources,
                    len(sources) == len(records),
                    len(records) == 1,
                    member.type,
                )
            )
        lets = [f"{name} = {text}" for text, name in self._shared.items()]
        return [*lets, f"return [{', '.join(columns)}]"]

    def _let(self, hint: str, text: str) -> str:
        if text not in self._shared:
            self._shared[text] = self._names.take(hint)
        return self._shared[text]

    def _column(
        self,
        sources: dict[Record, Source],
        all_fed: bool,
        alone: bool,
        type: types.Type,
    ) -> str:
        rest = f"{_plain_default(type)}, {arrow_type(type)}"
        fixed = {it.kind: _fixed_value(source, type) for it, source in sources.items()}
        if all(fixed.values()):
            values = ", ".join(f"{kind}: {value}" for kind, value in fixed.items())
            return f"found.constant({self._field}, {{{values}}}, {rest})"
        record, source = next(iter(sources.items()))
        if alone or (
            all_fed
            and isinstance(source, FromRecord)
            and len(set(sources.values())) == 1
        ):
            return self._source(source, record, "found", type)
        if together := self._together(sources, all_fed, type):
            return together
        parts = (
            f"{it.kind}: {self._source(source, it, self._let('part', f'found.only({it.kind})'), type)}"
            for it, source in sources.items()
        )
        return f"found.merge({{{', '.join(parts)}}}, {rest})"

    def _together(
        self, sources: dict[Record, Source], all_fed: bool, type: types.Type
    ) -> str | None:
        """One pass for all kinds, if each has the same sort of value at a fixed offset."""
        nodes = {
            it.kind: it.layout.nodes[s.path]
            for it, s in sources.items()
            if isinstance(s, FromField)
        }
        slots = {
            kind: it
            for kind, it in nodes.items()
            if isinstance(it, Slot) and not it.anchor
        }
        if (
            len(slots) < len(sources)
            or len({_without_size(it.codec) for it in slots.values()}) > 1
        ):
            return None
        codec, source = next(iter(slots.values())).codec, next(iter(sources.values()))
        offset = min(slot.offset for slot in slots.values())
        shifts = {kind: slot.offset - offset for kind, slot in slots.items()}
        sizes = {kind: slot.codec.storage.size for kind, slot in slots.items()}
        at, size = "found.starts", str(codec.storage.size)
        if not all_fed or any(shifts.values()):
            at = self._let(
                "at", f"found.place({self._kind_table('SHIFTS', shifts, -1)})"
            )
        if len(set(sizes.values())) > 1:
            size = self._let(
                "sizes", f"found.by_kind({self._kind_table('SIZES', sizes, 0)})"
            )
        array = self._scalar(
            codec, f"found.cells({self._field}, {at}, {offset}, {size})"
        )
        spelled = as_text(source, type)
        if spelled:
            array = f"number_text_array({array})"
        if all_fed:
            return array
        if isinstance(type, types.Optional):
            return f"null_unless({self._let('fed', f'{at} != found.hole')}, {array})"
        if codec.storage.zero_is_default and not (codec.meaning or spelled):
            return array
        return f"default_unless({self._let('fed', f'{at} != found.hole')}, {array}, {type.default})"

    def _kind_table(self, hint: str, values: dict[int, int], default: int) -> str:
        return self._constants.name(
            hint, f"kind_table({values}, {len(self._plan.records)}, {default})"
        )

    def _source(
        self, source: Source, record: Record, found: str, type: types.Type
    ) -> str:
        rows = _Rows(record, found, f"len({found})", anchors=((0, f"{found}.starts"),))
        if isinstance(source, FromField):
            array = self._node(record.layout.nodes[source.path], rows)
        elif isinstance(source, FromVariable):
            array = self._variable(source.variable, rows)
        elif isinstance(source, FromRecord):
            array = f"number_array({found}.{source.fact}s(), pa.uint64())"
        else:
            value = _fixed_value(source, type)
            return f"{found}.constant({self._field}, {{}}, {value}, {arrow_type(type)})"
        return f"number_text_array({array})" if as_text(source, type) else array

    def _mark(self, rows: _Rows, expression: str, wide: bool = False) -> str:
        level = self.levels.setdefault(
            (rows.record, rows.level), Level(len(self.levels))
        )
        if expression not in level.marks:
            level.marks.append(expression)
        arguments = (
            f"{level.number}, {level.marks.index(expression)}{', np.int64' * wide}"
        )
        return self._let("mark", f"found.mark({arguments})")

    def _anchor(self, rows: _Rows, anchor: int) -> str:
        return dict(rows.anchors).get(anchor) or self._mark(rows, anchor_name(anchor))

    def _node(self, node: Node, rows: _Rows) -> str:
        if isinstance(node, Slot):
            size = (
                self._mark(rows, f"n{node.anchor}")
                if node.extent
                else node.codec.storage.size
            )
            place = f"{self._anchor(rows, node.anchor)}, {node.offset}, {size}"
            return self._scalar(node.codec, f"found.cells({self._field}, {place})")
        if isinstance(node, Nest):
            members = (
                f"{it.path[-1]!r}: {self._node(it, rows)}" for it in node.members
            )
            return f"struct_array({rows.count}, {{{', '.join(members)}}})"
        if isinstance(node, When):
            return f"null_unless({self._mark(rows, f'has{node.anchor}')}, {self._node(node.item, rows)})"
        if node.extent.fixed and node.stride:
            offsets = self._let(
                "offsets", f"even_offsets({rows.count}, {node.extent.min})"
            )
        else:
            offsets = self._let(
                "offsets", f"list_offsets({self._mark(rows, f'n{node.anchor}')})"
            )
        items = replace(rows, count=f"int({offsets}[-1])", level=node, anchors=())
        if node.stride:
            places = f"spread({self._anchor(rows, node.anchor)}, {node.offset}, {offsets}, {node.stride})"
            items = replace(
                items, anchors=((node.item_anchor, self._let("at", places)),)
            )
        return f"list_array({offsets}, {self._node(node.item, items)})"

    def _scalar(self, codec: Codec, cells: str) -> str:
        storage, valid = codec.storage, []
        if codec.null_fill is not None:
            cells = self._let("cells", f"unless_filled({cells}, {codec.null_fill})")
            valid.append(f"({cells}.at != found.hole)")
        array = storage.array(cells, self._constants)
        if codec.null is not None:
            array = self._let("plain", array)
            if isinstance(codec.null, bytes) and isinstance(storage, Text):
                valid.append(
                    f"text_differs({array}, {codec.null.decode(storage.encoding)!r})"
                )
            else:
                valid.append(f"(numbers_of({array}) != {literal(codec.null)})")
        if codec.meaning:
            array = codec.meaning.array(array, storage, self._constants)
        return f"null_unless({' & '.join(valid)}, {array})" if valid else array

    def _variable(self, variable: Variable, rows: _Rows) -> str:
        words = self._mark(rows, f"cells[{self._plan.cell(variable)}]", wide=True)
        codec, storage = variable.codec, variable.codec.storage
        if storage.domain == "bytes":
            whole = Codec(replace(storage, size=0))
            return self._scalar(whole, f"found.kept({self._field}, {words})")
        words += ".view(np.float64)" * (storage.domain == "float")
        array = f"converted_array({words}, {arrow_type(storage.type)})"
        return (
            codec.meaning.array(array, storage, self._constants)
            if codec.meaning
            else array
        )


def _without_size(codec: Codec) -> Codec:
    if isinstance(codec.storage, Text | Blob) and codec.null_fill is None:
        return replace(codec, storage=replace(codec.storage, size=1))
    return codec


def _fixed_value(source: Source, type: types.Type) -> str:
    """Text for a value that is the same on every record of a chunk, or nothing."""
    if isinstance(source, FromInput):
        return f"found.inputs[{source.name!r}]"
    if not isinstance(source, FromConstant):
        return ""
    if as_text(source, type):
        return f"{'float32_text' if source.type == types.Float(32) else 'str'}({literal(source.plain)})"
    return literal(source.plain)


def _plain_default(type: types.Type) -> str:
    """The default, without the row module's classes."""
    if isinstance(type, types.Tuple):
        return "(" + "".join(f"{_plain_default(part)}, " for part in type.parts) + ")"
    return type.default
