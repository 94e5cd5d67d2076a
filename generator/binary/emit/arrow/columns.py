"""Print the functions that build a table's Arrow columns from the records of a chunk."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from .... import types
from ....code import Block, Code, constant
from ....frozen import frozen
from ....names import Namespace
from ....records import Table
from ....render import arrow_type, literal
from ...expressions import Constant
from ...fields.codec import Codec, is_nan
from ...fields.digits import Digits
from ...fields.floats import IbmFloat
from ...fields.orders import Switched
from ...fields.storage import Storage, Value
from ...fields.text import Blob, Text
from ...libraries import FOUND, NUMBERS, SPELLING, columnar
from ...model import Variable
from ...plan.layout import (
    Derived,
    Loop,
    Nest,
    Node,
    Slot,
    UnionNest,
    When,
    anchor_name,
    walk,
)
from ...plan.records import Plan, Record
from ...read.mapping import (
    FromConstant,
    FromField,
    FromInput,
    FromRecord,
    FromVariable,
    Source,
    as_text,
)
from ..kinds import kind_table, kind_text
from ..python import text_function
from .computed import ColumnKernels
from .expressions import as_word

_GATHER, _NESTING = columnar("gather"), columnar("nesting")
_COMPUTED = columnar("computed")
_LISTS = columnar("lists")


@dataclass
class Level:
    """What a kernel notes on the tape for each record, or each item of a list whose items vary."""

    number: int
    marks: list[str] = field(default_factory=list)  # kernel expressions


@frozen
class _Rows:
    """The records of one kind, or the items of one of their lists."""

    record: Record
    found: str
    count: str
    level: Loop | None = None
    anchors: tuple[tuple[int, str], ...] = ()  # those that need no marks
    there: str = ""  # the flags of the optional field that they lie in
    null: str = ""  # the flags of those that are None for a bad value
    floats: bool = False  # whether a switch makes its lists of numbers `float64`


@frozen
class _Places:
    """Where a scalar lies: `offset` bytes after `at`, which `shifts` may move by kind."""

    at: str
    offset: int
    size: int | str
    shifts: str = ""
    has_holes: bool = False  # for kinds that lack it


@dataclass
class _Gatherer:
    name: str  # of the local that holds its columns
    columns: list[str] = field(default_factory=list)
    users: list[set[int]] = field(default_factory=list)  # of each of the columns
    shifts: list[str] = field(default_factory=list)
    text_size: int = 0


class ColumnEmitter:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.has_holes = False
        self.kernels = ColumnKernels(plan)
        self.levels: dict[tuple[Record, Loop | None], Level] = {}

    def builder(self, table: Table) -> Code | str:
        """The body of a function of `found`, which builds only the `chosen` columns.

        Or just a gatherer, where it does all the work.
        """
        self._names = Namespace()
        self._shared: dict[str, str] = {}
        self._users: dict[str, set[int]] = {}  # the columns that need each local
        self._gatherers: dict[str, _Gatherer] = {}
        records = [it for it in self._plan.records if it.table is table]
        # Room for text is set aside for every row, so short records must not get much.
        self._most_text = 64 + 8 * min(
            (it.structure.min_size for it in records), default=0
        )
        columns = []
        for index, member in enumerate(table.type.members):
            self._field, self._index = literal(member.name), index
            sources = {it: source for it in records if (source := it.sources[index])}
            columns.append(
                self._column(
                    sources,
                    len(sources) == len(records),
                    len(records) == 1,
                    member.type,
                )
            )
        return self._body(columns)

    def _body(self, columns: list[str]) -> Code | str:
        values = {name: text for text, name in self._shared.items()}
        cheap: list[str] = []  # columns that cost nothing if they are not chosen
        for at, it in self._gatherers.items():
            places = f", ({', '.join(it.shifts)},)" if it.shifts else ""
            parts = map("({}, {})".format, map(_set_text, it.users), it.columns)
            gatherer = f"{_GATHER.Gatherer}([{', '.join(parts)}]{places})"
            gatherer = constant("GATHERER", gatherer)
            values[it.name] = f"{gatherer}.gather(found, {at}, chosen)"
            if at == "found.starts":
                self._users[it.name] = set(range(len(columns)))
                cheap = [f"{it.name}[{index}]" for index in range(len(it.columns))]
                if columns == cheap and len(values) == 1:
                    return gatherer
        read = set(re.findall(r"\w+", " ".join(columns)))
        for name in reversed(list(values)):
            if name in read:
                read.update(re.findall(r"\w+", values[name]))
            else:
                del values[name]
        code: Code = []
        for users, names in groupby(values, self._users.__getitem__):
            lines = [f"{name} = {values[name]}" for name in names]
            is_needed = len(users) == len(columns)
            code += (
                lines
                if is_needed
                else [Block(f"if chosen & {_set_text(users)}", *lines)]
            )
        results = (
            it if it in cheap else f"{it} if {index} in chosen else None"
            for index, it in enumerate(columns)
        )
        return [*code, f"return [{', '.join(results)}]"]

    def _let(self, hint: str, text: str) -> str:
        if text not in self._shared:
            self._shared[text] = self._names.take(hint)
        self._users.setdefault(self._shared[text], set()).add(self._index)
        return self._shared[text]

    def _column(
        self,
        sources: dict[Record, Source],
        all_fed: bool,
        alone: bool,
        type: types.Type,
    ) -> str:
        rest = f"{_plain_default(type)}, {arrow_type(type)}"
        fixed = {
            kind_text(it): _fixed_value(source, type) for it, source in sources.items()
        }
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
            f"{kind_text(it)}: {self._source(source, it, self._part(it), type)}"
            for it, source in sources.items()
        )
        return f"found.merge({{{', '.join(parts)}}}, {rest})"

    def _part(self, record: Record) -> str:
        return self._let("part", f"found.only({kind_text(record)})")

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
            if isinstance(it, Slot)
            and not it.anchor
            and not isinstance(it.codec.storage, Switched)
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
        places = _Places("found.starts", offset, codec.storage.size)
        if not all_fed or any(shifts.values()):
            places = replace(
                places,
                shifts=kind_table(self._plan, "SHIFTS", shifts, -1),
                has_holes=not all_fed,
            )
        if len(set(sizes.values())) > 1:
            table = kind_table(self._plan, "SIZES", sizes, 0)
            places = replace(places, size=self._let("sizes", f"found.by_kind({table})"))
        array = self._scalar(codec, places)
        spelled = as_text(source, type)
        if spelled:
            array = f"{SPELLING.number_text_array}({array})"
        if all_fed:
            return array
        if isinstance(type, types.Optional):
            return f"{_NESTING.null_unless}({self._let('fed', f'found.by_kind({places.shifts}) >= 0')}, {array})"
        if codec.storage.zero_is_default and not (codec.meaning or spelled):
            return array
        return f"{_NESTING.default_unless}({self._let('fed', f'found.by_kind({places.shifts}) >= 0')}, {array}, {type.default})"

    def _source(
        self, source: Source, record: Record, found: str, type: types.Type
    ) -> str:
        rows = _Rows(record, found, f"len({found})", anchors=((0, f"{found}.starts"),))
        self._records = rows
        if isinstance(source, FromField):
            array = self._node(record.layout.nodes[source.path], rows)
        elif isinstance(source, FromVariable):
            array = self._variable(source.variable, rows)
        elif isinstance(source, FromRecord):
            array = f"{FOUND.number_array}({found}.{source.fact}s(), pa.uint64())"
        else:
            value = _fixed_value(source, type)
            return f"{found}.constant({self._field}, {{}}, {value}, {arrow_type(type)})"
        return (
            f"{SPELLING.number_text_array}({array})" if as_text(source, type) else array
        )

    def _mark(self, rows: _Rows, expression: str, wide: bool = False) -> str:
        level = self.levels.setdefault(
            (rows.record, rows.level), Level(len(self.levels))
        )
        if expression not in level.marks:
            level.marks.append(expression)
        arguments = f"{level.number}, {level.marks.index(expression)}"
        if wide:
            arguments += ", np.int64"
        return self._let("mark", f"found.mark({arguments})")

    def _anchor(self, rows: _Rows, anchor: int) -> str:
        return dict(rows.anchors).get(anchor) or self._mark(rows, anchor_name(anchor))

    def _node(self, node: Node, rows: _Rows) -> str:
        null = rows.record.nulls.by_node.get(node)
        if not null or null.is_case:
            return self._good_node(node, rows)
        self.has_holes = True
        rows = replace(rows, null=self._mark(rows, null.flag.name))
        return (
            f"{_NESTING.null_unless}({rows.null} == 0, {self._good_node(node, rows)})"
        )

    def _good_node(self, node: Node, rows: _Rows) -> str:
        if isinstance(node, Slot):
            size = (
                self._mark(rows, f"n{node.anchor}")
                if node.extent
                else node.codec.storage.size
            )
            at = self._anchor(rows, node.anchor)
            if rows.null and node.codec.checked and not node.extent:
                at = f"{_NESTING.unless_null}({at}, {rows.null}, found.hole)"
                at = self._let("at", at)
            return self._scalar(node.codec, _Places(at, node.offset, size))
        if isinstance(node, UnionNest) and node.union.shared:
            shared = types.required(node.union.shared)
            rows = replace(rows, floats=shared == types.List(types.Float(64)))
            cases = (
                f"({self._mark(rows, f'has{it.anchor}')}, {self._node(it, rows)})"
                for it in node.cases
                if it.field.name
            )
            return f"{_NESTING.merged_array}({arrow_type(node.union.shared)}, {', '.join(cases)})"
        if isinstance(node, Derived):
            return self._derived(node, rows)
        if isinstance(node, Nest):
            members = (
                f"{it.field.name!r}: {self._node(it, rows)}" for it in node.members
            )
            return f"{_NESTING.struct_array}({rows.count}, {{{', '.join(members)}}})"
        if isinstance(node, When):
            is_empty = isinstance(node.item, Loop) and not node.item.extent.fixed
            self.has_holes |= not is_empty  # where it is absent
            rows = replace(rows, there=self._mark(rows, f"has{node.anchor}"))
            return (
                f"{_NESTING.null_unless}({rows.there}, {self._node(node.item, rows)})"
            )
        computes = any(
            isinstance(it, Derived | UnionNest) or it in rows.record.nulls.by_node
            for it in walk(node)
        )
        if node.extent.fixed and node.stride and computes and rows.there:
            counts = f"{rows.there} * {node.extent.min}"  # absent items have no marks
            offsets = self._let("offsets", f"{_NESTING.list_offsets}({counts})")
        elif node.extent.fixed and node.stride:
            offsets = self._let(
                "offsets", f"{_NESTING.even_offsets}({rows.count}, {node.extent.min})"
            )
        else:
            offsets = self._let(
                "offsets",
                f"{_NESTING.list_offsets}({self._mark(rows, f'n{node.anchor}')})",
            )
        if numbers := self._listed_numbers(node, rows, offsets):
            return f"{_NESTING.list_array}({offsets}, {numbers})"
        if node.field.bit_item and isinstance(node.item, Slot):
            lists = _Places(self._anchor(rows, node.anchor), node.offset, offsets)
            return f"{_NESTING.list_array}({offsets}, {self._scalar(node.item.codec, lists)})"
        items = replace(
            rows, count=f"int({offsets}[-1])", level=node, anchors=(), there="", null=""
        )
        if node.stride:
            places = f"{_NESTING.spread}({self._anchor(rows, node.anchor)}, {node.offset}, {offsets}, {node.stride})"
            items = replace(
                items, anchors=((node.item_anchor, self._let("at", places)),)
            )
        return f"{_NESTING.list_array}({offsets}, {self._node(node.item, items)})"

    def _listed_numbers(self, loop: Loop, rows: _Rows, offsets: str) -> str:
        """The items, if they are plain numbers that can be copied a list at a time."""
        item = loop.item
        if not (isinstance(item, Slot) and item.codec.is_plain and loop.stride):
            return ""
        storage, form = item.codec.storage, item.codec.storage.bit_form
        type = storage.type
        bits = type.bits if isinstance(type, types.Integer | types.Float) else 0
        if isinstance(storage, IbmFloat) and storage.size == loop.stride == 4:
            function, options = _LISTS.listed_floats, f"{_LISTS.IBM}, {storage.big}"
        elif (
            rows.floats and form and form.signed and form.width == 8 * loop.stride == 32
        ):
            kind = _LISTS.IEEE if isinstance(type, types.Float) else _LISTS.SIGNED
            function, options = _LISTS.listed_floats, f"{kind}, {form.big}"
        elif rows.floats and form and storage.name == "int16" and loop.stride == 2:
            function, options = (
                _LISTS.listed_floats,
                f"{_LISTS.SIGNED_SHORT}, {form.big}",
            )
        elif form and form.width == bits == 8 * loop.stride:
            function = _LISTS.listed_numbers
            options = f"{arrow_type(type)}, {form.big}"
        else:
            return ""
        lists = _Places(self._anchor(rows, loop.anchor), loop.offset, storage.size)
        return f"{function}({self._places(lists)}, {offsets}, {options})"

    def _places(self, places: _Places) -> str:
        self.has_holes |= places.has_holes  # a gatherer does without the zeros
        at = (
            self._let("at", f"found.place({places.shifts})")
            if places.shifts
            else places.at
        )
        return f"found.places({self._field}, {at}, {places.offset}, {places.size})"

    def _stored(self, storage: Storage, places: _Places) -> str:
        if isinstance(storage, Switched):
            is_big = self._mark(self._records, f"int({storage.by.is_big})")
            return storage.array_in(
                self._places(places), f"{self._records.found}.starts", is_big
            )
        if form := storage.bit_form:
            is_boolean = storage.domain == "bool"
            type = (
                types.Integer(8 if form.width <= 8 else 64, False)
                if is_boolean
                else storage.type
            )
            skipped, first = divmod(form.first, 8)
            layout = f"{places.offset + skipped}, {first}, {form.width}, {form.signed}, {form.big}"
            array = self._gathered(
                places, f"{_GATHER.BitsAt}({arrow_type(type)}, {layout}", 0
            )
            return f"{NUMBERS.boolean_array}({array})" if is_boolean else array
        taken = (
            self._gatherers[places.at].text_size if places.at in self._gatherers else 0
        )
        fits = isinstance(places.size, int) and taken + places.size <= self._most_text
        if fits and (options := storage.text_form(bool(places.shifts))) is not None:
            arguments = [self._field, str(places.offset), str(places.size), *options]
            call = f"{_GATHER.TextAt}({', '.join(arguments)}"
            return self._gathered(places, call, int(places.size))
        return storage.array(self._places(places))

    def _gathered(self, places: _Places, unclosed_call: str, text_size: int) -> str:
        name = self._let("plain", f"gathered at {places.at}")
        gatherer = self._gatherers.setdefault(places.at, _Gatherer(name))
        if places.shifts:
            if places.shifts not in gatherer.shifts:
                gatherer.shifts.append(places.shifts)
            unclosed_call += f", place={1 + gatherer.shifts.index(places.shifts)}"
        if not text_size and f"{unclosed_call})" in gatherer.columns:  # an operand
            index = gatherer.columns.index(f"{unclosed_call})")
            gatherer.users[index].add(self._index)
            return f"{name}[{index}]"
        gatherer.users.append({self._index})
        gatherer.columns.append(f"{unclosed_call})")
        gatherer.text_size += text_size
        return f"{gatherer.name}[{len(gatherer.columns) - 1}]"

    def _scalar(self, codec: Codec, places: _Places) -> str:
        storage, valid = codec.storage, []
        if fills := bytes(codec.null_fills):
            at = self._let(
                "at", f"{_NESTING.unless_filled}({self._places(places)}, {fills!r})"
            )
            valid = [f"({at} != found.hole)"]
            # Any bytes do for digits, and without holes the input needs no copy.
            if not (isinstance(storage, Digits) and codec.valid_counts is None):
                self.has_holes = True
                places = replace(places, at=at, shifts="")
        array = self._stored(storage, places)
        if codec.nulls:
            array = self._let("stored", array)
            valid += (_differs(array, null, storage) for null in codec.nulls)
        if codec.meaning:
            array = codec.meaning.array(array, storage)
        return (
            f"{_NESTING.null_unless}({' & '.join(valid)}, {array})" if valid else array
        )

    def _variable(self, variable: Variable, rows: _Rows) -> str:
        words = self._mark(rows, f"cells[{self._plan.cell(variable)}]", wide=True)
        codec, storage = variable.codec, variable.codec.storage
        if storage.domain == "bytes":
            return replace(storage, size=0).array(f"found.kept({self._field}, {words})")
        if storage.domain == "float":
            words += ".view(np.float64)"
        return _column_of(codec, words)

    def _operand(self, slot: Slot, rows: _Rows) -> str:
        self.has_holes |= bool(slot.anchor)  # it may be optional
        places = _Places(
            self._anchor(rows, slot.anchor), slot.offset, slot.codec.storage.size
        )
        return self._stored(slot.codec.storage, places)

    def _derived(self, node: Derived, rows: _Rows) -> str:
        formula = node.formula
        match formula.value:
            case Constant(bytes(value)):
                values = f"{_COMPUTED.constant_places}(found, {self._field}, {value!r}, {rows.count})"
            case Constant(value):
                number = as_word(int(value)) if isinstance(value, int) else value
                values = f"np.full({rows.count}, {literal(number)})"
            case _ if found := self.kernels.call(formula, rows.record, rows.level):
                columns = "".join(f", {self._operand(it, rows)}" for it in found[1])
                values = f"{found[0]}, {rows.count}{columns})"
            case _:
                values = self._mark(rows, f"word{node.number}", wide=True)
                if formula.domain == "bytes":
                    values = f"{_COMPUTED.span_places}(found, {self._field}, {values})"
                elif formula.domain == "float":
                    values += ".view(np.float64)"
        array = _column_of(formula.codec, values)
        if not formula.present:
            return array
        return (
            f"{_NESTING.null_unless}({self._mark(rows, f'has{node.number}')}, {array})"
        )


def _set_text(numbers: set[int]) -> str:
    return f"{{{', '.join(map(str, sorted(numbers)))}}}"


def _column_of(codec: Codec, values: str) -> str:
    """From a vector of stored numbers, or the places of bytes."""
    storage = codec.storage
    if isinstance(storage, Text | Blob):
        array = storage.array(values)
    else:
        array = f"{NUMBERS.converted_array}({values}, {arrow_type(storage.type)})"
    return codec.meaning.array(array, storage) if codec.meaning else array


def _differs(array: str, null: Value, storage: Storage) -> str:
    if isinstance(null, bytes):
        return f"{_NESTING.text_differs}({array}, {storage.plain(null)!r})"
    numbers = f"{NUMBERS.numbers_of}({array})"
    return (
        f"~np.isnan({numbers})" if is_nan(null) else f"({numbers} != {literal(null)})"
    )


def _without_size(codec: Codec) -> Codec:
    if isinstance(codec.storage, Text | Blob) and not codec.null_fills:
        return replace(codec, storage=replace(codec.storage, size=1))
    return codec


def _fixed_value(source: Source, type: types.Type) -> str:
    """Text for a value that is the same on every record of a chunk, or nothing."""
    if isinstance(source, FromInput):
        return f"found.inputs[{source.name!r}]"
    if not isinstance(source, FromConstant):
        return ""
    if as_text(source, type):
        return f"{text_function(source.type)}({literal(source.plain)})"
    return literal(source.plain)


def _plain_default(type: types.Type) -> str:
    """The default, without the row module's classes."""
    if isinstance(type, types.Tuple):
        return "(" + "".join(f"{_plain_default(part)}, " for part in type.parts) + ")"
    return type.default
