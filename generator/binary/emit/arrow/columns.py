"""Print the functions that build a table's Arrow columns from the records of a chunk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import assert_never

from .... import types
from ....code import Block, Code, constant
from ....names import Namespace
from ....records import Table
from ....render import arrow_type, literal
from ... import columns as tree
from ...fields.codec import Codec, is_nan
from ...fields.storage import Storage, Value
from ...fields.text import Blob, Text
from ...libraries import FOUND, NUMBERS, SPELLING, columnar
from ...plan.records import Plan
from ...read.mapping import FromConstant, FromInput, as_text
from ..kinds import kind_table, kind_text
from ..python import text_function
from .computed import ColumnKernels
from .expressions import as_word

_GATHER, _NESTING = columnar("gather.passes"), columnar("nesting")
_COMPUTED, _LISTS = columnar("computed"), columnar("lists")


class ColumnEmitter:
    """For one table. What several columns may share is a local, made if one of them is chosen."""

    def __init__(self, plan: Plan, kernels: ColumnKernels, table: Table) -> None:
        self._plan, self._kernels, self._members = plan, kernels, table.type.members
        self._names = Namespace()
        self._locals: dict[str, tuple[str, set[int]]] = {}  # by value: name and users
        self._gatherers: dict[tree.Pass, str] = {}
        self._index, self._field = 0, ""

    def builder(self, columns: Sequence[tree.Column]) -> Code | str:
        """The body of a function of `found` and `chosen`; or a gatherer, if that does it all."""
        free = {  # they cost nothing if they are not chosen
            index: it
            for index, it in enumerate(columns)
            if isinstance(it, tree.Gathered)
            and it.by.at == tree.Starts()
            and not it.is_boolean
        }
        if free and [it.index for it in free.values()] == [*range(len(columns))]:
            return self._gatherer(free[0].by)
        results = []
        for index, (it, member) in enumerate(zip(columns, self._members)):
            self._index, self._field = index, literal(member.name)
            text = self._column(it)
            results.append(
                text if index in free else f"{text} if {index} in chosen else None"
            )
        code: Code = []
        for users, group in groupby(self._locals.items(), lambda it: it[1][1]):
            lines = [f"{name} = {value}" for value, (name, _) in group]
            is_needed = len(users) == len(columns)
            test = f"if chosen & {_set_text(users)}"
            code += lines if is_needed else [Block(test, *lines)]
        return [*code, f"return [{', '.join(results)}]"]

    def _let(self, hint: str, value: str, for_all: bool = False) -> str:
        if value not in self._locals:
            everyone = range(len(self._members) if for_all else 0)
            self._locals[value] = self._names.take(hint), set(everyone)
        name, users = self._locals[value]
        users.add(self._index)
        return name

    def _column(self, it: tree.Column) -> str:
        column, vector = self._column, self._vector
        match it:
            case tree.Gathered(by, index, is_boolean):
                call = f"{self._gatherer(by)}.gather(found, {vector(by.at)}, chosen)"
                array = f"{self._let('plain', call, by.at == tree.Starts())}[{index}]"
                return f"{NUMBERS.boolean_array}({array})" if is_boolean else array
            case tree.Read(storage, places):
                return storage.array(self._places(places))
            case tree.EitherOrder(storage, places, is_big, lists):
                vectors = map(vector, (is_big, *lists))
                return storage.array_in(self._places(places), *vectors)
            case tree.Meant():
                return self._meant(it)
            case tree.Noted():
                return self._noted(it)
            case tree.Repeated(codec, bytes(value), rows):
                given = f"found, {self._field}, {value!r}, {self._count(rows)}"
                return _column_of(codec, f"{_COMPUTED.constant_places}({given})")
            case tree.Repeated(codec, value, rows):
                word = literal(as_word(int(value)) if isinstance(value, int) else value)
                return _column_of(codec, f"np.full({self._count(rows)}, {word})")
            case tree.Computed(codec, _, _, rows, operands):
                given = ", ".join([self._count(rows), *map(column, operands.values())])
                call = f"{_COMPUTED.computed_values}({self._kernels.arguments(it)}, {given})"
                return _column_of(codec, call)
            case tree.Struct(rows, members):
                given = ", ".join(
                    f"{name!r}: {column(m)}" for name, m in members.items()
                )
                return f"{_NESTING.struct_array}({self._count(rows)}, {{{given}}})"
            case tree.Lists(offsets, items):
                return f"{_NESTING.list_array}({vector(offsets)}, {column(items)})"
            case tree.Listed(lists, offsets, form, big):
                given = f"{self._places(lists)}, {vector(offsets)}"
                if isinstance(form, str):
                    return f"{_LISTS.listed_floats}({given}, {getattr(_LISTS, form)}, {big})"
                return f"{_LISTS.listed_numbers}({given}, {arrow_type(form)}, {big})"
            case tree.Nullable(flag, null_if, values):
                valid = f"{vector(flag)} == 0" if null_if else vector(flag)
                return f"{_NESTING.null_unless}({valid}, {column(values)})"
            case tree.Cases(type, cases):
                given = ", ".join(f"({vector(has)}, {column(c)})" for has, c in cases)
                return f"{_NESTING.merged_array}({arrow_type(type)}, {given})"
            case tree.Spelled(numbers):
                return f"{SPELLING.number_text_array}({column(numbers)})"
            case tree.Counted(records, fact):
                counted = f"{self._found(records)}.{fact}s()"
                return f"{FOUND.number_array}({counted}, pa.uint64())"
            case tree.Fixed(records, fixed, type):
                given = ", ".join(
                    f"{kind_text(record)}: {_fixed_value(source, type)}"
                    for record, source in fixed.items()
                )
                arguments = f"{self._field}, {{{given}}}, {_default_and_type(type)}"
                return f"{self._found(records)}.constant({arguments})"
            case tree.Merged(parts, type):
                given = ", ".join(
                    f"{kind_text(r)}: {column(p)}" for r, p in parts.items()
                )
                return f"found.merge({{{given}}}, {_default_and_type(type)})"
            case tree.Defaulted(shifts, values, type):
                array = column(values)
                fed = self._let("fed", f"found.by_kind({self._table(shifts)}) >= 0")
                if isinstance(type, types.Optional):
                    return f"{_NESTING.null_unless}({fed}, {array})"
                return f"{_NESTING.default_unless}({fed}, {array}, {type.default})"
        assert_never(it)

    def _vector(self, it: tree.Vector) -> str:
        vector = self._vector
        match it:
            case tree.Starts():
                return f"{self._found(it)}.starts"
            case tree.Mark(level, index, is_wide):
                type = ", np.int64" if is_wide else ""
                return self._let("mark", f"found.mark({level}, {index}{type})")
            case tree.ByKind(what):
                return self._let(what, f"found.by_kind({self._table(it)})")
            case tree.Offsets(counts, times):
                given = (
                    vector(counts) if times is None else f"{vector(counts)} * {times}"
                )
                return self._let("offsets", f"{_NESTING.list_offsets}({given})")
            case tree.EvenOffsets(rows, count):
                given = f"{self._count(rows)}, {count}"
                return self._let("offsets", f"{_NESTING.even_offsets}({given})")
            case tree.Spread(at, offset, offsets, stride):
                given = f"{vector(at)}, {offset}, {vector(offsets)}, {stride}"
                return self._let("at", f"{_NESTING.spread}({given})")
            case tree.AnyFlag(flags):
                return self._let("flags", " | ".join(map(vector, flags)))
            case tree.PerItem(numbers, offsets):
                given = f"{vector(numbers)}, np.diff({vector(offsets)})"
                return self._let("each", f"np.repeat({given})")
            case tree.UnlessBad(numbers, is_bad, are_places):
                nothing = "np.int32(found.hole)" if are_places else 0
                given = f"{vector(is_bad)}, {nothing}, {vector(numbers)}"
                return self._let("good", f"np.where({given})")
            case tree.UnlessFilled(places, fills):
                # Without a field's name it is one local, and so its pass runs once.
                given = f"{self._places(places, literal(''))}, {fills!r}"
                return self._let("at", f"{_NESTING.unless_filled}({given})")
        assert_never(it)

    def _found(self, it: tree.Starts) -> str:
        if not it.only:
            return "found"
        return self._let("part", f"found.only({kind_text(it.only)})")

    def _count(self, rows: tree.Rows) -> str:
        if isinstance(rows, tree.Starts):
            return f"len({self._found(rows)})"
        return f"int({self._vector(rows)}[-1])"

    def _table(self, it: tree.ByKind) -> str:
        default = -1 if it.what == "shifts" else 0
        return kind_table(self._plan, it.what.upper(), dict(it.numbers), default)

    def _places(self, it: tree.Places, field: str = "") -> str:
        size = it.size if isinstance(it.size, int) else self._vector(it.size)
        at = self._vector(it.at)
        if it.shifts:
            at = self._let("at", f"found.place({self._table(it.shifts)})")
        return f"found.places({field or self._field}, {at}, {it.offset}, {size})"

    def _gatherer(self, it: tree.Pass) -> str:
        if it not in self._gatherers:
            shifts = [*dict.fromkeys(filter(None, (p.places.shifts for p in it.parts)))]
            parts = ", ".join(
                f"({_set_text(users)}, {_part_text(part, shifts)})"
                for users, part in zip(it.users, it.parts)
            )
            places = f", ({', '.join(map(self._table, shifts))},)" if shifts else ""
            made = f"{_GATHER.Gatherer}([{parts}]{places})"
            self._gatherers[it] = constant("GATHERER", made)
        return self._gatherers[it]

    def _meant(self, it: tree.Meant) -> str:
        codec, storage = it.codec, it.codec.storage
        valid = [f"({self._vector(it.unfilled)} != found.hole)"] if it.unfilled else []
        array = self._column(it.plain)
        if codec.nulls:
            array = self._let("stored", array)
            valid += (_differs(array, null, storage) for null in codec.nulls)
        if codec.meaning:
            array = codec.meaning.array(array, storage)
        if not valid:
            return array
        return f"{_NESTING.null_unless}({' & '.join(valid)}, {array})"

    def _noted(self, it: tree.Noted) -> str:
        storage, words = it.codec.storage, self._vector(it.words)
        if it.domain == "bytes" and it.is_variable:
            return replace(storage, size=0).array(f"found.kept({self._field}, {words})")
        if it.domain == "bytes":
            words = f"{_COMPUTED.span_places}(found, {self._field}, {words})"
        elif it.domain == "float":
            words += ".view(np.float64)"
        return _column_of(it.codec, words)


def _part_text(it: tree.Part, shifts: list[tree.ByKind]) -> str:
    at = it.places
    place = [f"place={1 + shifts.index(at.shifts)}"] if at.shifts else []
    match it.content:
        case tree.Bits(type, form):
            skipped, first = divmod(form.first, 8)
            given = [arrow_type(type), at.offset + skipped, first, *form[1:], *place]
            return f"{_GATHER.BitsAt}({', '.join(map(str, given))})"
        case tree.Characters(field, options):
            given = [literal(field), at.offset, at.size, *options, *place]
            return f"{_GATHER.TextAt}({', '.join(map(str, given))})"
    assert_never(it.content)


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


def _fixed_value(source: FromConstant | FromInput, type: types.Type) -> str:
    if isinstance(source, FromInput):
        return f"found.inputs[{source.name!r}]"
    if as_text(source, type):
        return f"{text_function(source.type)}({literal(source.plain)})"
    return literal(source.plain)


def _default_and_type(type: types.Type) -> str:
    return f"{_plain_default(type)}, {arrow_type(type)}"


def _plain_default(type: types.Type) -> str:
    """The default, without the row module's classes."""
    if isinstance(type, types.Tuple):
        return "(" + "".join(f"{_plain_default(part)}, " for part in type.parts) + ")"
    return type.default
